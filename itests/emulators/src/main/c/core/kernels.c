/* Modules and launches. A launch runs its blocks one after another on its stream's thread. */
#include "kernels.h"

#include "internal.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { MAX_KERNEL_NAME = 256, FIBER_STACK = 32 << 10 };

struct function {
    void *handle;
    struct module *module;
    char name[MAX_KERNEL_NAME];
    struct emu_kernel kernel;
    int shared_limit;
    struct function *next;
};

/* Launches keep it, so that they can see that it was unloaded too early. */
struct module {
    struct owner owner;
    void *library;
    /* Open while the library is loaded, since the loader knows a library by its path. */
    int file;
    struct function *functions;
    bool unloaded;
    int references;
};

struct launch {
    struct emu_work work;
    struct function *function;
    struct emu_dim3 grid, block;
    size_t shared;
    unsigned long arguments[EMU_MAX_PARAMETERS];
    struct emu_span memory[EMU_MAX_PARAMETERS];
};

/* ---- Modules ---- */

static void module_release(struct module *module) {
    if (__atomic_sub_fetch(&module->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    for (struct function *function = module->functions, *next; function != NULL; function = next) {
        next = function->next;
        free(function);
    }
    if (module->library != NULL) {
        dlclose(module->library);
        close(module->file);
    }
    free(module);
}

static int module_begin(struct module **module) {
    struct context *context;
    EMU_TRY(healthy_context(&context));
    LOCKED;
    EMU_TRY(check_unsafe_call());
    *module = zeroed(sizeof **module);
    **module = (struct module){.owner = owned_by(context), .references = 1};
    return EMU_OK;
}

static int module_finish(void **handle, struct module *module, bool loaded) {
    if (!loaded) {
        module_release(module);
        return EMU_NOT_SUPPORTED;
    }
    LOCKED;
    *handle = handle_new(MODULE, module);
    emu_tally(EMU_LIVE_MODULES, 1);
    return EMU_OK;
}

static struct function *function_add(struct module *module, const char *name) {
    struct function *function = zeroed(sizeof *function);
    *function = (struct function){.module = module, .shared_limit = 48 << 10, .next = module->functions};
    snprintf(function->name, sizeof function->name, "%s", name);
    return module->functions = function;
}

static size_t elf_size(const Elf64_Ehdr *header) {
    const Elf64_Shdr *sections = (const void *)((const char *)header + header->e_shoff);
    size_t size = header->e_shoff + (size_t)header->e_shentsize * header->e_shnum;
    for (int i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type != SHT_NOBITS && sections[i].sh_offset + sections[i].sh_size > size)
            size = sections[i].sh_offset + sections[i].sh_size;
    return size;
}

int emu_module_load_elf(void **handle, const void *image) {
    struct module *module;
    EMU_TRY(module_begin(&module));
    char path[32];
    size_t size = elf_size(image);
    module->file = memfd_create("module", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", module->file);
    if (write(module->file, image, size) == (ssize_t)size)
        module->library = dlopen(path, RTLD_NOW);
    if (module->library == NULL)
        close(module->file);
    return module_finish(handle, module, module->library != NULL);
}

/* Reads ".entry name(.param .u64 a, .param .f32 b)". */
static bool read_entry(struct module *module, const char *entry) {
    char name[MAX_KERNEL_NAME];
    const char *end = strchr(entry, ')');
    if (sscanf(entry, ".entry %255[A-Za-z0-9_$]", name) != 1 || end == NULL || strchr(end, '}') == NULL)
        return false;
    struct emu_kernel *kernel = &function_add(module, name)->kernel;
    for (const char *at = entry; (at = strstr(at + 1, ".param")) != NULL && at < end;) {
        unsigned bits;
        if (kernel->count == EMU_MAX_PARAMETERS || sscanf(at, ".param .%*[bsuf]%u", &bits) != 1)
            return false;
        kernel->parameters[kernel->count++].size = (unsigned char)(bits / 8);
    }
    return true;
}

int emu_module_load_ptx(void **handle, const char *text) {
    struct module *module;
    EMU_TRY(module_begin(&module));
    bool valid = strstr(text, ".version") != NULL && strstr(text, ".target") != NULL;
    for (const char *at = text; valid && (at = strstr(at, ".entry")) != NULL; at++)
        valid = read_entry(module, at);
    return module_finish(handle, module, valid);
}

int emu_module_unload(void *handle) {
    struct context *context;
    struct module *module;
    EMU_TRY(any_context(&context));
    {
        LOCKED;
        module = handle_find(MODULE, handle);
        if (module == NULL || !alive(module->owner))
            return EMU_INVALID_HANDLE;
        EMU_TRY(check_unsafe_call());
        for (struct function *function = module->functions; function != NULL; function = function->next)
            if (function->handle != NULL)
                handle_drop(function->handle);
        handle_drop(handle);
        __atomic_store_n(&module->unloaded, true, __ATOMIC_RELEASE);
        emu_tally(EMU_LIVE_MODULES, -1);
    }
    module_release(module);
    return EMU_OK;
}

/* As on a device, a kernel that is not extern "C" is there only under its mangled name. */
static struct function *function_load(struct module *module, const char *name) {
    char symbol[MAX_KERNEL_NAME + 16];
    snprintf(symbol, sizeof symbol, "emu_kernel_%s", name);
    const struct emu_kernel *kernel = module->library != NULL ? dlsym(module->library, symbol) : NULL;
    if (kernel == NULL || dlsym(module->library, name) == NULL)
        return NULL;
    struct function *function = function_add(module, name);
    function->kernel = *kernel;
    return function;
}

int emu_function_find(void **found, void *handle, const char *name) {
    struct context *context;
    EMU_TRY(healthy_context(&context));
    LOCKED;
    struct module *module = handle_find(MODULE, handle);
    if (module == NULL || module->owner.context != context)
        return EMU_INVALID_HANDLE;
    /* Modules load lazily, so this can allocate. */
    EMU_TRY(check_unsafe_call());
    struct function *function = module->functions;
    while (function != NULL && strcmp(function->name, name) != 0)
        function = function->next;
    if (function == NULL)
        function = function_load(module, name);
    if (function != NULL && function->handle == NULL)
        function->handle = handle_new(FUNCTION, function);
    *found = function != NULL ? function->handle : NULL;
    return EMU_OK;
}

static int find_function(void *handle, struct function **function) {
    struct context *context;
    EMU_TRY(healthy_context(&context));
    LOCKED;
    *function = handle_find(FUNCTION, handle);
    return *function != NULL && (*function)->module->owner.context == context ? EMU_OK : EMU_INVALID_HANDLE;
}

int emu_function_describe(void *handle, struct emu_kernel *kernel, int **shared_limit) {
    struct function *function;
    EMU_TRY(find_function(handle, &function));
    *kernel = function->kernel;
    if (shared_limit != NULL)
        *shared_limit = &function->shared_limit;
    return EMU_OK;
}

/* ---- Running a block. Its threads are fibers, which take turns at each barrier. ---- */

struct fiber {
    ucontext_t context;
    bool done;
};

static __thread struct block {
    struct emu_thread self;
    const struct emu_kernel *kernel;
    const unsigned long *arguments;
    ucontext_t scheduler;
    struct fiber *fibers, *running;
    char *stacks;
    bool diverged;
} *current_block;

static void barrier(void) {
    if (current_block->running != NULL)
        swapcontext(&current_block->running->context, &current_block->scheduler);
    else
        current_block->diverged = true;
}

static void run_fiber(void) {
    current_block->kernel->run(&current_block->self, current_block->arguments);
    current_block->running->done = true;
}

static struct emu_dim3 position(uint64_t index, struct emu_dim3 size) {
    return (struct emu_dim3){index % size.x, index / size.x % size.y, index / size.x / size.y};
}

static void resume(struct block *block, unsigned thread, bool start) {
    struct fiber *fiber = block->running = &block->fibers[thread];
    if (start) {
        fiber->done = false;
        getcontext(&fiber->context);
        fiber->context.uc_stack = (stack_t){block->stacks + (size_t)thread * FIBER_STACK, 0, FIBER_STACK};
        fiber->context.uc_link = &block->scheduler;
        makecontext(&fiber->context, run_fiber, 0);
    }
    block->self.thread = position(thread, block->self.block_size);
    if (!fiber->done)
        swapcontext(&block->scheduler, &fiber->context);
    block->running = NULL;
}

static void run_block(struct block *block, unsigned threads) {
    resume(block, 0, true);
    /* All threads meet the same barriers, so if the first met none, the rest need no fibers. */
    bool has_barriers = !block->fibers[0].done;
    for (unsigned thread = 1; thread < threads; thread++) {
        if (has_barriers) {
            resume(block, thread, true);
        } else {
            block->self.thread = position(thread, block->self.block_size);
            block->kernel->run(&block->self, block->arguments);
        }
    }
    while (!block->fibers[0].done)
        for (unsigned thread = 0; thread < threads; thread++)
            resume(block, thread, false);
}

static void run_grid(const struct launch *launch, const unsigned long *arguments) {
    unsigned threads = launch->block.x * launch->block.y * launch->block.z;
    struct block block = {
        .self = {.block_size = launch->block, .grid_size = launch->grid, .barrier = barrier},
        .kernel = &launch->function->kernel,
        .arguments = arguments,
        .fibers = resized(NULL, threads, sizeof(struct fiber)),
        .stacks = resized(NULL, threads, FIBER_STACK),
    };
    /* Null without a size, so that a kernel that was given none faults. */
    block.self.shared = launch->shared > 0 ? zeroed(launch->shared) : NULL;
    current_block = &block;
    for (uint64_t index = 0; index < (uint64_t)launch->grid.x * launch->grid.y * launch->grid.z; index++) {
        block.self.block = position(index, launch->grid);
        run_block(&block, threads);
    }
    current_block = NULL;
    if (block.diverged)
        emu_misuse("only some threads of a block reached a barrier");
    free(block.self.shared);
    free(block.stacks);
    free(block.fibers);
}

/* ---- Launches ---- */

static bool fault(int device, const char *why) {
    LOCKED;
    emu_misuse(why);
    lose_device(device, traits.illegal_address);
    return false;
}

static bool open_argument(struct emu_view *view, const struct emu_span *memory, int device) {
    struct emu_pointer pointer = emu_describe((void *)memory->address);
    if (memory->place == EMU_PAGEABLE || (pointer.place == EMU_ON_DEVICE && pointer.device != device))
        return fault(device, "a kernel was given memory that its device cannot reach");
    return emu_view_open(view, memory, device);
}

static void run_launch(struct emu_work *work, int device) {
    const struct launch *launch = (struct launch *)work;
    unsigned long arguments[EMU_MAX_PARAMETERS];
    struct emu_view views[EMU_MAX_PARAMETERS] = {0};
    bool ready = !__atomic_load_n(&launch->function->module->unloaded, __ATOMIC_ACQUIRE) ||
                 fault(device, "its module was unloaded before it ran");
    for (unsigned i = 0; ready && i < launch->function->kernel.count; i++) {
        arguments[i] = launch->arguments[i];
        if (launch->memory[i].size > 0) {
            ready = open_argument(&views[i], &launch->memory[i], device);
            arguments[i] = (unsigned long)views[i].bytes;
        }
    }
    if (ready)
        run_grid(launch, arguments);
    for (size_t i = 0; i < EMU_COUNT(views); i++)
        emu_view_close(&views[i]);
}

static void drop_launch(struct emu_work *work) {
    module_release(((struct launch *)work)->function->module);
}

int emu_launch(void *handle, struct emu_dim3 grid, struct emu_dim3 block, size_t shared,
               const unsigned long *arguments, void *stream) {
    struct function *function;
    EMU_TRY(find_function(handle, &function));
    uint64_t threads = (uint64_t)block.x * block.y * block.z;
    if (threads == 0 || threads > EMU_MAX_BLOCK || grid.x == 0 || grid.x > INT32_MAX || grid.y == 0 ||
        grid.y > EMU_MAX_GRID_YZ || grid.z == 0 || grid.z > EMU_MAX_GRID_YZ || shared > EMU_MAX_SHARED)
        return EMU_INVALID_VALUE;
    if (function->kernel.run == NULL)
        return EMU_NOT_SUPPORTED;
    struct emu_span memory[EMU_MAX_PARAMETERS] = {0};
    for (unsigned i = 0; i < function->kernel.count; i++)
        if (function->kernel.parameters[i].is_pointer && arguments[i] != 0)
            EMU_TRY(emu_span_of(&memory[i], (void *)arguments[i], 1));

    struct launch *launch = emu_work_new(sizeof *launch, run_launch);
    __atomic_add_fetch(&function->module->references, 1, __ATOMIC_RELAXED);
    launch->work.drop = drop_launch;
    launch->function = function;
    launch->grid = grid;
    launch->block = block;
    launch->shared = shared;
    memcpy(launch->arguments, arguments, function->kernel.count * sizeof *arguments);
    memcpy(launch->memory, memory, sizeof memory);
    return submit_in_context(stream, &launch->work);
}
