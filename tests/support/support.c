#include "tests/support/support.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(size_t size)
{
    return (size + page_size() - 1) / page_size() * page_size();
}

void *guarded_alloc(size_t size)
{
    size_t usable = whole_pages(size);
    char *start = mmap(NULL, usable + page_size(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(start != MAP_FAILED);
    assert_int_equal(mprotect(start + usable, page_size(), PROT_NONE), 0);
    return start + usable - size;
}

void guarded_free(void *memory, size_t size)
{
    size_t usable = whole_pages(size);
    assert_int_equal(munmap((char *)memory + size - usable, usable + page_size()), 0);
}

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
