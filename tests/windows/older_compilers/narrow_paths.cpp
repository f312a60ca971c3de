// MSVC reads a narrow path in the program's code page, and GCC 12 reads it in that of the C library, which cannot be
// UTF-8. This function is linked in place of the C library's, so that both compilers behave alike.
#include <windows.h>

#include <cwchar>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker names it.
extern "C" size_t __wrap_mbrtowc(wchar_t* letter, const char* bytes, size_t most, std::mbstate_t* /*state*/) {
  wchar_t unwanted = 0;
  for (size_t count = 1; count <= most && count <= 3; ++count) {
    if (::MultiByteToWideChar(CP_ACP, MB_ERR_INVALID_CHARS, bytes, static_cast<int>(count),
                              letter != nullptr ? letter : &unwanted, 1) == 1)
      return *bytes == '\0' ? 0 : count;
  }
  return static_cast<size_t>(-1);
}
