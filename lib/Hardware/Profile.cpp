#include "tcad/Hardware/Profile.h"

#include "tcad/Json/Json.h"
#include "tcad/Support/Text.h"

namespace tcad {
namespace {

constexpr std::pair<StringRef, StringRef> embedded[] = {
#include "tcad/Hardware/Profiles.inc"
};

Expected<double> readRate(const Value &json, StringRef key, bool required) {
  std::optional<double> rate = json[key].asDouble();
  if (json[key].isNone() && !required)
    return 0;
  if (!rate || *rate < 0 || (required && *rate == 0))
    return withPlace(key.str(), mustBe("a positive number", json[key]));
  return *rate;
}

Expected<Profile> readProfile(const Value &json) {
  TCAD_CHECK(checkKeys(json, {"id", "name", "peakFp32", "peakBf16", "peakFp8", "peakInt8", "memory",
                              "bandwidth", "link", "watts", "pricePerHour", "mfuHint", "notes",
                              "sources"}));
  if (json["id"].text().empty())
    return makeError("an id is needed");
  Profile profile{json["id"].text().str(),
                  (json["name"].asString() ? json["name"] : json["id"]).text().str()};
  TCAD_TRY(profile.peakBf16, readRate(json, "peakBf16", true));
  TCAD_TRY(profile.bandwidth, readRate(json, "bandwidth", true));
  TCAD_TRY(profile.peakFp32, readRate(json, "peakFp32", false));
  TCAD_TRY(profile.peakFp8, readRate(json, "peakFp8", false));
  for (StringRef key : {"peakInt8", "link", "watts", "pricePerHour"})
    TCAD_CHECK(readRate(json, key, false).takeError());
  profile.pricePerHour = json["pricePerHour"].asDouble();
  Expected<Rational> memory = readBytes(json["memory"]);
  if (!memory)
    return withPlace("memory", memory.takeError());
  profile.memory = *memory;
  if (const Value &hint = json["mfuHint"]; !hint.isNone()) {
    auto isShare = [](const Value &end) { return end.asDouble() > 0 && end.asDouble() <= 1; };
    if (hint.items().size() != 2 || !llvm::all_of(hint.items(), isShare))
      return withPlace("mfuHint", mustBe("two numbers above 0 and at most 1", hint));
    profile.typicalMfu =
        Value((*hint.items()[0].asNumber() + *hint.items()[1].asNumber()) / 2).asDouble();
  }
  Value::Map entries = json.entries();
  setEntry(entries, "name", profile.name);
  setEntry(entries, "memory", profile.memory);
  profile.json = std::move(entries);
  return profile;
}

Error readProfiles(const Value &document, std::vector<Profile> &profiles) {
  TCAD_CHECK(checkKeys(document, {"$schema", "version", "profiles"}));
  if (document.find("version") && document["version"] != Value(1))
    return withPlace("version", mustBe("1", document["version"]));
  if (!document["profiles"].asList())
    return withPlace("profiles", mustBe("a list", document["profiles"]));
  for (auto [at, json] : llvm::enumerate(document["profiles"].items())) {
    Expected<Profile> profile = readProfile(json);
    if (!profile)
      return withPlace(json["id"].asString() ? json["id"].str() : concatv("profiles[{0}]", at),
                       profile.takeError());
    llvm::erase_if(profiles, [&](const Profile &other) { return other.id == profile->id; });
    profiles.push_back(std::move(*profile));
  }
  return Error::success();
}

} // namespace

std::optional<double> Profile::peakFor(DType type) const {
  unsigned bits = bitsOf(type);
  double rate = bits > 32                  ? 0
                : bits == 32               ? peakFp32
                : bits <= 8 && peakFp8 > 0 ? peakFp8
                                           : peakBf16;
  return rate > 0 ? std::optional(rate) : std::nullopt;
}

Expected<std::vector<Profile>> loadProfiles(const Options &options) {
  std::vector<Profile> profiles;
  TCAD_TRY(Value builtin, parseJson(embedded[0].second));
  TCAD_CHECK(readProfiles(builtin, profiles));
  for (const Value &file : options.profiles) {
    TCAD_TRY(Value document, file.asString() ? readJsonFile(file.text()) : file);
    TCAD_CHECK(withPlace(file.asString() ? printable(file.text()) : "profiles",
                         readProfiles(document, profiles)));
  }
  return profiles;
}

Expected<Profile> chooseProfile(const Options &options) {
  TCAD_TRY(std::vector<Profile> profiles, loadProfiles(options));
  std::string id = options.hardware.value_or("h100-sxm");
  SmallVector<StringRef> ids;
  for (const Profile &profile : profiles) {
    if (StringRef(profile.id).equals_insensitive(id))
      return profile;
    ids.push_back(profile.id);
  }
  return makeError("hardware: unknown device {0}{1}", quoted(id), suggest(id, ids));
}

} // namespace tcad
