#include "tcad/Support/Process.h"

#include "llvm/Support/BuryPointer.h"

#include <csignal>
#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace tcad {

void reducePageFaults() {
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
  constexpr int hugePage = 2 << 20, reserved = 30 << 20;
  mallopt(M_MMAP_THRESHOLD, reserved + hugePage);
  mallopt(M_TRIM_THRESHOLD, 4 * reserved);
  // Freed, this block is the top of the heap, from which all else is carved.
  void *block = std::malloc(reserved);
  if (!block)
    return;
  size_t unaligned = hugePage - reinterpret_cast<uintptr_t>(block) % hugePage;
  madvise(static_cast<char *>(block) + unaligned, reserved - hugePage, MADV_HUGEPAGE);
  llvm::BuryPointer(std::realloc(block, unaligned));
  // Large vectors that grow would leave holes in the heap.
  mallopt(M_MMAP_THRESHOLD, 2 * hugePage);
#endif
}

void surviveFileSizeLimit() { std::signal(SIGXFSZ, SIG_IGN); }

} // namespace tcad
