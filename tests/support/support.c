#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

void check_ok(phasor_status *status, const char *file, int line)
{
    if (!status)
        return;
    print_error("unexpected failure: %s\n", phasor_status_message(status));
    phasor_status_free(status);
    _fail(file, line);
}

void check_fails(phasor_status *status, phasor_code code, const char *fragment, const char *file,
                 int line)
{
    const char *message = phasor_status_message(status);
    bool expected = phasor_status_code(status) == code && strstr(message, fragment);
    if (!expected)
        print_error("wanted code %d with \"%s\", got code %d: %s\n", code, fragment,
                    phasor_status_code(status), message);
    phasor_status_free(status);
    if (!expected)
        _fail(file, line);
}

/* A whole number of pages on any machine. */
enum { GUARD = 64 << 10 };

static size_t whole_pages(size_t size)
{
    return (size + GUARD - 1) / GUARD * GUARD;
}

#if defined(_WIN32)

void *guarded_alloc(size_t size)
{
    const size_t usable = whole_pages(size);
    char *start = VirtualAlloc(NULL, usable + GUARD, MEM_RESERVE, PAGE_NOACCESS);
    assert_true(start && (!usable || VirtualAlloc(start, usable, MEM_COMMIT, PAGE_READWRITE)));
    return start + usable - size;
}

void guarded_free(void *memory, size_t size)
{
    assert_true(VirtualFree((char *)memory + size - whole_pages(size), 0, MEM_RELEASE));
}

#elif defined(__wasm__)

/* No page can be protected, so only a write past the end is seen, and only afterwards. */
enum { MARK = 0xa5, MARKS = 256 };

void *guarded_alloc(size_t size)
{
    char *start = calloc(1, whole_pages(size) + MARKS);
    assert_non_null(start);
    return (char *)memset(start + whole_pages(size), MARK, MARKS) - size;
}

void guarded_free(void *memory, size_t size)
{
    unsigned char *end = (unsigned char *)memory + size;
    for (int i = 0; i < MARKS; i++)
        assert_int_equal(end[i], MARK);
    free(end - whole_pages(size));
}

#else

void *guarded_alloc(size_t size)
{
    const size_t usable = whole_pages(size);
    char *start =
        mmap(NULL, usable + GUARD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(start != MAP_FAILED);
    assert_int_equal(mprotect(start + usable, GUARD, PROT_NONE), 0);
    return start + usable - size;
}

void guarded_free(void *memory, size_t size)
{
    const size_t usable = whole_pages(size);
    assert_int_equal(munmap((char *)memory + size - usable, usable + GUARD), 0);
}

#endif

uint64_t random_bits(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*state ^ *state >> 32) * 0xd6e8feb86659fd93;
    return mixed ^ mixed >> 32;
}

double random_signed(uint64_t *state)
{
    return (double)(random_bits(state) >> 11) * 0x1p-52 - 1;
}
