/* What the emulator needs of hipfile.h, as of hipFile 0.2.0. */
#pragma once

#include <hip_types.h>

#ifdef EMU_VENDOR_HEADERS
#include <hipfile.h>
#else

#include <sys/types.h>

typedef off_t hoff_t;
typedef void *hipFileHandle_t;

typedef enum {
    hipFileSuccess = 0,
    hipFileDriverNotInitialized = 5001,
    hipFileDriverInvalidProps = 5002,
    hipFilePlatformNotSupported = 5007,
    hipFileIONotSupported = 5008,
    hipFileHipDriverError = 5011,
    hipFileHipMemoryTypeInvalid = 5013,
    hipFileHipPointerRangeError = 5014,
    hipFileInvalidMappingRange = 5017,
    hipFileInvalidFileType = 5018,
    hipFileInvalidFileOpenFlag = 5019,
    hipFileDIONotSet = 5020,
    hipFileInvalidValue = 5022,
    hipFileMemoryAlreadyRegistered = 5023,
    hipFileMemoryNotRegistered = 5024,
    hipFileHandleNotRegistered = 5027,
    hipFileHandleAlreadyRegistered = 5028,
    hipFileInternalError = 5030,
    hipFileAsyncNotSupported = 5038
} hipFileOpError_t;

typedef struct {
    hipFileOpError_t err;
    hipError_t hip_drv_err;
} hipFileError_t;

typedef enum { hipFileHandleTypeOpaqueFD = 1 } hipFileFileHandleType_t;

typedef struct {
    hipFileFileHandleType_t type;
    union {
        int fd;
        void *hFile;
    } handle;
    const struct hipFileFSOps *fs_ops;
} hipFileDescr_t;

#endif
