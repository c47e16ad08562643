/* Direct storage, for cuFile and hipFile alike. Both number their errors as below, and functions here give those. */
#pragma once

#include "../core/emu.h"

#include <sys/types.h>

#pragma GCC visibility push(hidden)

enum direct_error {
    DIRECT_NOT_OPEN = 5001,
    DIRECT_UNSUPPORTED = 5008,
    DIRECT_DRIVER_ERROR = 5011,
    DIRECT_NOT_DEVICE_MEMORY = 5013,
    DIRECT_PAST_ALLOCATION = 5014,
    DIRECT_PAST_REGISTRATION = 5017,
    DIRECT_FILE_TYPE = 5018,
    DIRECT_OPEN_FLAG = 5019,
    DIRECT_NEEDS_O_DIRECT = 5020,
    DIRECT_INVALID_VALUE = 5022,
    DIRECT_BUFFER_REGISTERED = 5023,
    DIRECT_BUFFER_UNKNOWN = 5024,
    DIRECT_HANDLE_UNKNOWN = 5027,
    DIRECT_HANDLE_REGISTERED = 5028,
    DIRECT_INTERNAL = 5030
};

int direct_open(void);
int direct_close(void);
int direct_register_file(void **handle, int descriptor);
void direct_deregister_file(void *handle);
int direct_register_buffer(const void *base, size_t size, int flags);
int direct_deregister_buffer(const void *base);
int direct_register_stream(void *stream, unsigned flags);
int direct_deregister_stream(void *stream);

/* Gives bytes, or -1 with errno, or a negated error. */
ssize_t direct_transfer(bool writing, void *handle, const void *base, size_t size, off_t file_offset,
                        off_t buffer_offset);
/* Turns an injected code into such a result: one under 5000 is an errno. */
ssize_t direct_failure(int code);
/* Where the vendors' asynchronous calls differ. */
enum direct_manner { DIRECT_NEGATES_ERRNO, DIRECT_PINS_ITS_SIZE };
/* The pointers are read, and the result is written, only when the stream gets there. */
int direct_submit(enum direct_manner manner, bool writing, void *handle, void *base, size_t *size, off_t *file_offset,
                  off_t *buffer_offset, ssize_t *result, void *stream);

#pragma GCC visibility pop
