// Under qemu-user a program can't start another for Arm, as it must for its compile helper. So it is told that it is
// the script that starts qemu.
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

ssize_t readlink(const char *path, char *target, size_t room) {
    if (strcmp(path, "/proc/self/exe") != 0) return readlinkat(AT_FDCWD, path, target, room);
    return stpncpy(target, SCRIPT, room) - target;
}
