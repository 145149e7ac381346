#include "base/system.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

static const wchar_t verbatim[] = L"\\\\?\\", verbatim_share[] = L"\\\\?\\UNC";

bool ph_narrow_path(const wchar_t *wide, char path[PH_PATH_SIZE])
{
    return WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, -1, path, PH_PATH_SIZE, NULL,
                               NULL);
}

/* In the verbatim form, which alone may be longer than 260 characters. */
static bool widen(const char *path, wchar_t wide[PH_PATH_SIZE])
{
    wchar_t given[PH_PATH_SIZE], full[PH_PATH_SIZE - PH_COUNT(verbatim_share)];
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, PH_PATH_SIZE))
        return false;
    const DWORD length = GetFullPathNameW(given, PH_COUNT(full), full, NULL);
    if (length >= PH_COUNT(full))
        SetLastError(ERROR_FILENAME_EXCED_RANGE);
    if (!length || length >= PH_COUNT(full))
        return false;
    const bool has_drive = full[1] == L':', is_share = !has_drive && !wcschr(L"?.", full[2]);
    wcscat(wcscpy(wide, has_drive ? verbatim : is_share ? verbatim_share : L""), full + is_share);
    return true;
}

const char *ph_last_failure(char *text, size_t size)
{
    wchar_t wide[PH_PATH_SIZE];
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                                  GetLastError(), 0, wide, PH_PATH_SIZE, NULL);
    while (length && wcschr(L". \r\n", wide[length - 1]))
        wide[--length] = L'\0';
    return length && WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size, NULL, NULL)
               ? text
               : "unknown error";
}

/* With no `access`, a file or folder is only asked about. */
static HANDLE open_existing(const char *path, DWORD access)
{
    wchar_t wide[PH_PATH_SIZE];
    if (!widen(path, wide))
        return INVALID_HANDLE_VALUE;
    return CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                       OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

static bool open_as(ph_file *file, const char *path, DWORD access)
{
    HANDLE handle = open_existing(path, access);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    const DWORD type = GetFileType(handle);
    *file = (ph_file){type == FILE_TYPE_PIPE ? PH_PIPE : PH_DEVICE, .handle = handle};
    BY_HANDLE_FILE_INFORMATION facts;
    if (type == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &facts)) {
        file->kind =
            facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? PH_FOLDER : PH_REGULAR_FILE;
        file->size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    }
    return true;
}

bool ph_file_open(ph_file *file, const char *path)
{
    return open_as(file, path, GENERIC_READ);
}

static DWORD portion(size_t size)
{
    return size < 1 << 30 ? (DWORD)size : 1 << 30;
}

int64_t ph_file_read(const ph_file *file, uint64_t offset, void *bytes, size_t size)
{
    OVERLAPPED at = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD got;
    if (ReadFile(file->handle, bytes, portion(size), &got, file->kind == PH_PIPE ? NULL : &at))
        return got;
    return GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE ? 0 : -1;
}

void ph_file_close(const ph_file *file)
{
    CloseHandle(file->handle);
}

bool ph_is_regular_file(const char *path)
{
    ph_file file;
    if (!open_as(&file, path, 0))
        return false;
    ph_file_close(&file);
    return file.kind == PH_REGULAR_FILE;
}

bool ph_real_path(const char *path, char real[PH_PATH_SIZE])
{
    HANDLE handle = open_existing(path, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    wchar_t wide[PH_PATH_SIZE];
    const DWORD length = GetFinalPathNameByHandleW(handle, wide, PH_PATH_SIZE, 0);
    CloseHandle(handle);
    if (!length || length >= PH_PATH_SIZE)
        return false;
    wchar_t *plain = wide + wcslen(verbatim);
    if (wcsncmp(wide, verbatim_share, wcslen(verbatim_share)) == 0) {
        plain = wide + wcslen(verbatim_share) - 1;
        *plain = L'\\';
    }
    for (wchar_t *at = plain; (at = wcschr(at, L'\\'));)
        *at = L'/';
    return ph_narrow_path(plain, real);
}

static HANDLE create_beside(const char *path, wchar_t temporary[PH_PATH_SIZE])
{
    enum { ATTEMPTS = 1000 };
    HANDLE file = INVALID_HANDLE_VALUE;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        char name[PH_PATH_SIZE + 32];
        (void)snprintf(name, sizeof name, "%s.%lu-%d.tmp", path, GetCurrentProcessId(), attempt);
        if (!widen(name, temporary))
            break;
        file = CreateFileW(temporary, GENERIC_WRITE, 0, NULL, CREATE_NEW, 0, NULL);
        if (file != INVALID_HANDLE_VALUE || GetLastError() != ERROR_FILE_EXISTS)
            break;
    }
    return file;
}

static bool write_all(HANDLE file, const char *bytes, size_t size)
{
    DWORD written;
    for (size_t done = 0; done < size; done += written)
        if (!WriteFile(file, bytes + done, portion(size - done), &written, NULL))
            return false;
    return FlushFileBuffers(file);
}

phasor_status *ph_replace_file(const char *path, const void *bytes, size_t size)
{
    char real[PH_PATH_SIZE];
    const bool exists = ph_real_path(path, real);
    if (exists && !ph_is_regular_file(real))
        return ph_error(PHASOR_IO_ERROR, "cannot write '%s': it is not a regular file", path);
    const char *name = exists ? real : path;
    wchar_t target[PH_PATH_SIZE], temporary[PH_PATH_SIZE];
    HANDLE file = widen(name, target) ? create_beside(name, temporary) : INVALID_HANDLE_VALUE;
    if (file == INVALID_HANDLE_VALUE)
        return ph_io_error("write", path);
    phasor_status *status = write_all(file, bytes, size) ? NULL : ph_io_error("write", path);
    CloseHandle(file);
    if (!status && !MoveFileExW(temporary, target, MOVEFILE_REPLACE_EXISTING))
        status = ph_io_error("write", path);
    if (status)
        DeleteFileW(temporary);
    return status;
}
