// Usage: starter WAY [PROGRAM]. Starts the program, by default itself, in that way. Without
// arguments it calls `work` once and prints a word.
#include "any-call.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <wordexp.h>

// PR_SET_MDWE and PR_MDWE_REFUSE_EXEC_GAIN, of Linux 6.3.
enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };

COUNTED int work(void) {
    return puts("worked") < 0;
}

#ifdef OUT_OF_REACH
// The instruction is the first of its function, so nothing before it can be moved.
__asm__(".pushsection .text\n"
        ".type bare_call, @function\n"
        "bare_call: syscall; ret\n"
        ".size bare_call, . - bare_call\n"
        ".popsection");
#endif

// The kernel keeps all registers but three, the flags, and what is below the stack pointer.
COUNTED void fail_to_start(char **argv) {
    register long r8 __asm__("r8") = 8, r9 __asm__("r9") = 9, r10 __asm__("r10") = 10;
    const char *path = "/nonexistent";
    char **arguments = argv, **environment = environ, carry;
    long result, below;
    __asm__ volatile("movq $77, -128(%%rsp); stc; mov $59, %%eax; syscall; mov -128(%%rsp), %2"
                     : "=&a"(result), "=@ccc"(carry), "=&b"(below), "+D"(path), "+S"(arguments),
                       "+d"(environment), "+r"(r8), "+r"(r9), "+r"(r10)
                     :
                     : "rcx", "r11", "memory");
    CHECK(r8 == 8 && r9 == 9 && r10 == 10 && result == -ENOENT && carry && below == 77);
    CHECK(!strcmp(path, "/nonexistent") && arguments == argv && environment == environ);
}

static void *in_namespace(const char *function) {
    return dlsym(dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW), function);
}

static void expand(const char *program) {
    char text[4096];
    wordexp_t words;
    snprintf(text, sizeof text, "$(%s)", program);
    CHECK(wordexp(text, &words, 0) == 0 && !strcmp(words.we_wordv[0], "worked"));
}

static void replace(const char *way, char **command) {
    long number = SYS_execve;
    if (!strcmp(way, "syscall"))
        syscall(SYS_execve, command[0], command, environ);
    else if (!strcmp(way, "syscall-at"))
        syscall(SYS_execveat, open(command[0], O_RDONLY), "", command, environ, AT_EMPTY_PATH);
    else if (!strcmp(way, "wrapper"))
        any_call(KEEP(SYS_execve), (long)command[0], (long)command, (long)environ);
    else if (!strcmp(way, "namespace-execv"))
        ((__typeof__(execv) *)in_namespace("execv"))(command[0], command);
    else if (!strcmp(way, "inline"))
        __asm__ volatile("syscall"
                         : "+a"(number)
                         : "D"(command[0]), "S"(command), "d"(environ)
                         : "rcx", "r11", "memory");
}

int main(int argc, char **argv) {
    if (argc == 1)
        return work();
    const char *way = argv[1];
    char *program = argv[argc > 2 ? 2 : 0];
    if (!strcmp(way, "locked"))
        return prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) || execvp(program, argv + 2);
    if (!strcmp(way, "system"))
        return system(program);
    if (!strcmp(way, "namespace-system"))
        return ((__typeof__(system) *)in_namespace("system"))(program);
    if (!strcmp(way, "popen-and-leave"))
        return !popen(program, "w");
    if (!strcmp(way, "wordexp")) {
        expand(program);
        return 0;
    }
    if (!strcmp(way, "failing")) {
        fail_to_start(argv);
        return work();
    }
    replace(way, (char *[]){program, NULL});
    return 1;
}
