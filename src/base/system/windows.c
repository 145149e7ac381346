/* The machine and its threads. */
#define _CRT_RAND_S
#include "base/system.h"

#include <malloc.h>
#include <stdlib.h>
#include <windows.h>

double ph_now(void)
{
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

void ph_random_bytes(void *bytes, size_t size)
{
    unsigned word;
    for (size_t i = 0; i < size && rand_s(&word) == 0; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)word;
}

size_t ph_memory_limit(void)
{
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? ph_saturated_size(memory.ullTotalPhys) : SIZE_MAX;
}

size_t ph_core_limit(void)
{
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION parts[512];
    DWORD size = sizeof parts;
    DWORD_PTR allowed, all;
    if (!GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) ||
        !GetLogicalProcessorInformation(parts, &size))
        return 1;
    size_t cores = 0;
    for (size_t i = 0; i < size / sizeof *parts; i++)
        cores += parts[i].Relationship == RelationProcessorCore && parts[i].ProcessorMask & allowed;
    return cores ? cores : 1;
}

void *ph_aligned_malloc(size_t alignment, size_t size)
{
    return _aligned_malloc(size, alignment);
}

void ph_aligned_free(void *memory)
{
    _aligned_free(memory);
}

void ph_call_once(ph_once *once, void (*function)(void))
{
    BOOL is_first;
    if (InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) && is_first) {
        function();
        InitOnceComplete((INIT_ONCE *)once, 0, NULL);
    }
}

void ph_mutex_init(ph_mutex *mutex)
{
    InitializeSRWLock((SRWLOCK *)mutex);
}

void ph_mutex_destroy(ph_mutex *mutex)
{
    (void)mutex;
}

void ph_mutex_lock(ph_mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

bool ph_mutex_try(ph_mutex *mutex)
{
    return TryAcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void ph_mutex_unlock(ph_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void ph_condition_init(ph_condition *condition)
{
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void ph_condition_destroy(ph_condition *condition)
{
    (void)condition;
}

void ph_condition_wait(ph_condition *condition, ph_mutex *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void ph_condition_wake_all(ph_condition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

typedef struct errand {
    void *(*function)(void *);
    void *argument;
} errand;

static DWORD WINAPI run_errand(void *given)
{
    const errand own = *(errand *)given;
    free(given);
    own.function(own.argument);
    return 0;
}

bool ph_thread_start(ph_thread_handle *thread, void *(*function)(void *), void *argument)
{
    errand *given = malloc(sizeof *given);
    if (!given)
        return false;
    *given = (errand){function, argument};
    HANDLE started = CreateThread(NULL, 0, run_errand, given, 0, NULL);
    if (!started)
        free(given);
    else if (thread)
        *thread = started;
    else
        CloseHandle(started);
    return started;
}

void ph_thread_join(ph_thread_handle thread)
{
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

void ph_yield(void)
{
    SwitchToThread();
}

void ph_sleep(double seconds)
{
    Sleep((DWORD)(1000 * seconds) + 1);
}

uintptr_t ph_thread_id(void)
{
    return GetCurrentThreadId();
}

int ph_process_id(void)
{
    return 1; /* nothing forks */
}
