#include "tcad/Support/Process.h"

#include "llvm/Support/BuryPointer.h"

#include <csignal>
#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#endif

namespace tcad {

void reducePageFaults() {
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
  // Only addresses are reserved, but they count against a limit.
  auto isUnlimited = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
  };
  constexpr int hugePage = 2 << 20, usualMaxMappings = 1 << 16;
  const int reserved = (isUnlimited(RLIMIT_AS) && isUnlimited(RLIMIT_DATA) ? 400 : 30) << 20;
  mallopt(M_TRIM_THRESHOLD, 4 * reserved);
  mallopt(M_MMAP_MAX, 0);
  // Freed, this block is the top of the heap, from which all else is carved.
  void *block = std::malloc(reserved);
  mallopt(M_MMAP_MAX, usualMaxMappings);
  // Past the reserve, large vectors that grow would leave holes in the heap.
  mallopt(M_MMAP_THRESHOLD, 2 * hugePage);
  if (!block)
    return;
  size_t unaligned = hugePage - reinterpret_cast<uintptr_t>(block) % hugePage;
  madvise(static_cast<char *>(block) + unaligned, reserved - hugePage, MADV_HUGEPAGE);
  llvm::BuryPointer(std::realloc(block, unaligned));
#endif
}

void surviveFailedWrites() {
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

} // namespace tcad
