// Devices, as data: data/hardware.json, and users' files of the same form.
#pragma once

#include "tcad/Options/Options.h"

namespace tcad {

struct Profile {
  std::string id;
  std::string name;
  /// Dense FLOP/s. Zero if the device has no such unit, or the rate is not known.
  double peakFp32 = 0;
  double peakBf16 = 0;
  double peakFp8 = 0;
  Rational memory;
  /// Bytes a second, from device memory.
  double bandwidth = 0;
  std::optional<double> pricePerHour;
  /// The middle of the range of utilisation that training usually reaches.
  std::optional<double> typicalMfu;
  /// All of its entry, with the memory as a number.
  Value json;

  /// The rate of matrix products in `type`; nothing if it is not known.
  std::optional<double> peakFor(DType type) const;
};

/// The built-in profiles, and then those of the `profiles` option, which replace any of one id.
Expected<std::vector<Profile>> loadProfiles(const Options &options);

/// The one that `options` name, or the default.
Expected<Profile> chooseProfile(const Options &options);

} // namespace tcad
