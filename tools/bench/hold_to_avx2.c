/* Preloaded, this hides AVX-512, AMX and VNNI from the process, so that a peer with no option for
 * it runs as it would on a processor with AVX2 alone. Linux makes CPUID fault, and we answer. */
#define _GNU_SOURCE /* for the names of registers */

#include <stdio.h>

#if defined(__x86_64__) && defined(__linux__)
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { EAX, EBX, ECX, EDX, FEATURE_LEAF = 7 };

static const unsigned hidden[2][4] = {{0, 0xdc230000, 0x00005842, 0x03c0010c},
                                      {0x00a00030, 0, 0, 0xffffffff}};

static long let_cpuid_run(long runs)
{
    return syscall(SYS_arch_prctl, ARCH_SET_CPUID, runs);
}

static void answer(int number, siginfo_t *info, void *context)
{
    static const unsigned char cpuid[] = {0x0f, 0xa2};
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const void *instruction;
    memcpy(&instruction, &registers[REG_RIP], sizeof instruction);
    if (info->si_code != SI_KERNEL || memcmp(instruction, cpuid, sizeof cpuid) != 0) {
        (void)signal(number, SIG_DFL);
        return;
    }
    const unsigned leaf = (unsigned)registers[REG_RAX], part = (unsigned)registers[REG_RCX];
    const int places[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX};
    unsigned words[4];
    let_cpuid_run(1);
    __cpuid_count(leaf, part, words[EAX], words[EBX], words[ECX], words[EDX]);
    let_cpuid_run(0);
    for (int i = EAX; i <= EDX; i++)
        registers[places[i]] = words[i] & ~(leaf == FEATURE_LEAF && part < 2 ? hidden[part][i] : 0);
    registers[REG_RIP] += sizeof cpuid;
}

static int hold(void)
{
    const struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
    return sigaction(SIGSEGV, &action, NULL) || let_cpuid_run(0);
}
#else
static int hold(void)
{
    return 1;
}
#endif

__attribute__((constructor)) static void start(void)
{
    if (hold())
        (void)fputs("this system cannot hold the peers to AVX2, so they use all that it has\n",
                    stderr);
}
