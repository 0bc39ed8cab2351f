#include "tcad/Support/File.h"

#include "tcad/Support/Text.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"

namespace tcad {
namespace {

Error cannotWrite(StringRef path, std::error_code code) {
  return makeError("cannot write {0}: {1}", path == "-" ? "to standard output" : quoted(path),
                   code.message());
}

std::error_code writeAndFlush(llvm::raw_fd_ostream &stream,
                              function_ref<void(raw_ostream &)> write) {
  write(stream);
  stream.flush();
  std::error_code code = stream.error();
  stream.clear_error();
  return code;
}

std::error_code writeInPlace(StringRef path, function_ref<void(raw_ostream &)> write) {
  if (path == "-")
    return writeAndFlush(llvm::outs(), write);
  std::error_code code;
  llvm::raw_fd_ostream stream(path, code);
  return code ? code : writeAndFlush(stream, write);
}

std::error_code writeThenRename(StringRef path, function_ref<void(raw_ostream &)> write) {
  auto temporary = llvm::sys::fs::TempFile::create(path + ".tmp-%%%%%%");
  if (!temporary)
    return llvm::errorToErrorCode(temporary.takeError());
  llvm::raw_fd_ostream stream(temporary->FD, /*shouldClose=*/false);
  if (std::error_code code = writeAndFlush(stream, write)) {
    llvm::consumeError(temporary->discard());
    return code;
  }
  return llvm::errorToErrorCode(temporary->keep(path));
}

} // namespace

Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(StringRef path) {
  auto buffer =
      llvm::MemoryBuffer::getFileOrSTDIN(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer)
    return makeError("cannot read {0}: {1}", quoted(path), buffer.getError().message());
  return std::move(*buffer);
}

Expected<StringRef> decodeText(StringRef bytes, std::string &storage) {
  if (bytes.consume_front("\xEF\xBB\xBF"))
    return bytes;
  std::string marked;
  if (!llvm::hasUTF16ByteOrderMark(ArrayRef(bytes.data(), bytes.size()))) {
    // Without a mark, UTF-16 still shows in the zero half of its first character.
    if (bytes.size() < 4 || (bytes[0] == 0) == (bytes[1] == 0) || (bytes[2] != 0 && bytes[3] != 0))
      return bytes;
    marked = (bytes[0] == 0 ? "\xFE\xFF" : "\xFF\xFE") + bytes.str();
  } else {
    marked = bytes.str(); // The converter needs aligned input.
  }
  if (marked.size() % 2 != 0 ||
      !llvm::convertUTF16ToUTF8String(ArrayRef(marked.data(), marked.size()), storage))
    return makeError("the file starts like UTF-16 text, but is not valid UTF-16");
  return StringRef(storage);
}

Error checkNotSameFile(StringRef input, StringRef output) {
  if (output != "-" && llvm::sys::fs::is_regular_file(input) &&
      llvm::sys::fs::equivalent(input, output))
    return makeError("the output {0} is the model itself, which is never overwritten",
                     quoted(output));
  return Error::success();
}

Error writeFile(StringRef path, function_ref<void(raw_ostream &)> write) {
  // Renaming would replace a device, a pipe or a link instead of writing through it.
  llvm::sys::fs::file_status status;
  bool exists = !llvm::sys::fs::status(path, status);
  bool special = path == "-" || (exists && !llvm::sys::fs::is_regular_file(status));
  llvm::SmallString<256> target(path);
  if (exists && !special && llvm::sys::fs::real_path(path, target))
    target = path;
  std::error_code code = special ? writeInPlace(path, write) : writeThenRename(target, write);
  return code ? cannotWrite(path, code) : Error::success();
}

} // namespace tcad
