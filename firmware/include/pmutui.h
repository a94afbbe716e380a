/* Region markers for pmutui. There is nothing to link.
 *
 *     pmu_begin("sort");  ...  pmu_end();      regions nest, and add up over calls
 *     PMU_SCOPE("sort");                       C++: until the end of the scope
 *
 * A marker is a system call that Linux does not have, so the same binary also runs there. Each is
 * one fixed run of instructions at every optimisation level, which lets pmutui measure its cost
 * and take it out. Except on ARM and x86-64 Linux, or with PMUTUI_DISABLE, markers do nothing. */
#ifndef PMUTUI_H
#define PMUTUI_H

#define PMUTUI_BEGIN_CALL 0x7e0
#define PMUTUI_END_CALL 0x7f0

#define PMUTUI_TEXT_(value) #value
#define PMUTUI_TEXT(value) PMUTUI_TEXT_(value)

#if defined(PMUTUI_DISABLE) || defined(__APPLE__) || defined(_WIN32) || \
    !(defined(__aarch64__) || defined(__arm__) || (defined(__x86_64__) && defined(__linux__)))

#define pmu_begin(name) ((void)(name))
#define pmu_end() ((void)0)

#else

#ifdef __x86_64__
#define PMUTUI_SEQUENCE(number, trap) "movl $" PMUTUI_TEXT(number) ", %%eax\n\t" trap
#define PMUTUI_ARGUMENT "movq %0, %%rdi\n\t"
#define PMUTUI_CLOBBERS "rax", "rcx", "rdi", "r11", "memory"
#define PMUTUI_TRAP "syscall"
#elif defined(__aarch64__)
#define PMUTUI_SEQUENCE(number, trap) "mov x8, #" PMUTUI_TEXT(number) "\n\t" trap
#define PMUTUI_ARGUMENT "mov x0, %0\n\t"
#define PMUTUI_CLOBBERS "x0", "x8", "memory"
#define PMUTUI_TRAP "svc #0"
#else
/* r7 may be the frame pointer, which an asm statement cannot claim. */
#define PMUTUI_SEQUENCE(number, trap) \
    "mov ip, r7\n\tmov r7, #" PMUTUI_TEXT(number) "\n\t" trap "\n\tmov r7, ip"
#define PMUTUI_ARGUMENT "mov r0, %0\n\t"
#define PMUTUI_CLOBBERS "r0", "ip", "memory"
#define PMUTUI_TRAP "svc #0"
#endif

#define PMUTUI_CALL(number) PMUTUI_SEQUENCE(number, PMUTUI_TRAP)

/* Bare statements: unoptimised compilers pad a do-while or an inline function with instructions. */
#define pmu_begin(name) \
    __asm__ __volatile__(PMUTUI_ARGUMENT PMUTUI_CALL(PMUTUI_BEGIN_CALL) \
                         : \
                         : "r"((const char *)(name)) \
                         : PMUTUI_CLOBBERS)
#define pmu_end() __asm__ __volatile__(PMUTUI_CALL(PMUTUI_END_CALL) : : : PMUTUI_CLOBBERS)

#endif

#ifdef __cplusplus
class pmu_scope {
public:
    __attribute__((always_inline)) explicit pmu_scope(const char *name) { pmu_begin(name); }
    __attribute__((always_inline)) ~pmu_scope() { pmu_end(); }

private:
    pmu_scope(const pmu_scope &);
    pmu_scope &operator=(const pmu_scope &);
};

#define PMUTUI_JOIN_(a, b) a##b
#define PMUTUI_JOIN(a, b) PMUTUI_JOIN_(a, b)
#define PMU_SCOPE(name) pmu_scope PMUTUI_JOIN(pmu_scope_, __LINE__)(name)
#endif

#endif
