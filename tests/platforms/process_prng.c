// Rust's standard library takes random bytes from bcryptprimitives.dll, which Wine has only from version 8.14.

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T length) {
    return RtlGenRandom(data, (ULONG)length);
}
