/* Copies and fills. */
#include "internal.h"

struct copy {
    struct emu_work work;
    struct emu_span to, from;
};

struct fill {
    struct emu_work work;
    struct emu_span to;
    uint32_t pattern;
    size_t width;
};

struct rows {
    struct emu_work work;
    /* A fill has no source. */
    struct emu_span to, from;
    size_t to_pitch, from_pitch, width, height;
    uint8_t value;
};

struct batch {
    struct emu_work work;
    size_t count;
    struct copy copies[];
};

/* Between devices that cannot reach each other a copy goes through the host, and each device touches its own side. */
static int toucher(const struct emu_span *span, int device) {
    bool staged = span->place == EMU_ON_DEVICE && emu_knob(EMU_NO_PEER_ACCESS);
    int owner = staged ? emu_describe((void *)span->address).device : -1;
    return owner >= 0 ? owner : device;
}

static void run_copy(struct emu_work *work, int device) {
    const struct copy *copy = (struct copy *)work;
    struct emu_view to, from = {0};
    if (emu_view_open(&to, &copy->to, toucher(&copy->to, device)) &&
        emu_view_open(&from, &copy->from, toucher(&copy->from, device)) && copy->to.size > 0)
        memmove(to.bytes, from.bytes, copy->to.size);
    emu_view_close(&from);
    emu_view_close(&to);
}

static void run_fill(struct emu_work *work, int device) {
    const struct fill *fill = (struct fill *)work;
    size_t size = fill->to.size;
    struct emu_view to;
    if (size == 0 || !emu_view_open(&to, &fill->to, device))
        return;
    memcpy(to.bytes, &fill->pattern, fill->width);
    for (size_t done = fill->width; done < size; done *= 2)
        memcpy(to.bytes + done, to.bytes, done < size - done ? done : size - done);
    emu_view_close(&to);
}

/* With legacy streams a blocking call goes through the default stream. Elsewhere it overtakes all queued work. */
static int run_blocking(struct emu_work *work, bool waits) {
    struct context *context;
    struct emu_stream *stream;
    EMU_TRY(healthy_context(&context));
    {
        LOCKED;
        EMU_TRY(check_unsafe_call());
        if (traits.blocking_copy_breaks_captures)
            EMU_TRY(break_captures(NULL, false, EMU_CAPTURE_IMPLICIT));
        if (traits.legacy_streams) {
            EMU_TRY(find_stream(NULL, &stream));
            EMU_TRY(submit(stream, work));
            return waits ? await_stream(stream, -1) : EMU_OK;
        }
    }
    work->run(work, context->device);
    return emu_device_error(context->device);
}

static int dispatch(struct emu_work *work, void *stream, bool waits) {
    if (stream != EMU_BLOCKING)
        return submit_in_context(stream, work);
    int result = run_blocking(work, waits);
    emu_work_release(work);
    return result;
}

static int span_on(struct emu_span *span, const void *address, size_t size, enum emu_side side) {
    EMU_TRY(emu_span_of(span, address, size));
    enum emu_place forbidden = side == EMU_HOST_SIDE ? EMU_ON_DEVICE : EMU_PAGEABLE;
    return size > 0 && side != EMU_ANY_SIDE && span->place == forbidden ? EMU_INVALID_VALUE : EMU_OK;
}

static int target_on(struct emu_span *span, const void *address, size_t size, enum emu_side side) {
    EMU_TRY(span_on(span, address, size, side));
    LOCKED;
    return is_read_only((uintptr_t)address) ? EMU_INVALID_VALUE : EMU_OK;
}

static void note_route(const void *to, const void *from, size_t size) {
    struct emu_pointer target = emu_describe(to), source = emu_describe(from);
    LOCKED;
    if (target.device != source.device && !devices[target.device].peers[source.device] &&
        !devices[source.device].peers[target.device])
        emu_spend(EMU_PEER_BYTES_THROUGH_HOST, (int64_t)size);
}

int emu_copy(const void *to, enum emu_side to_side, const void *from, enum emu_side from_side, size_t size,
             void *stream) {
    struct context *context;
    struct emu_span target, source;
    EMU_TRY(healthy_context(&context));
    EMU_TRY(target_on(&target, to, size, to_side));
    EMU_TRY(span_on(&source, from, size, from_side));
    if (traits.captured_copies_need_pinning && stream != EMU_BLOCKING && size > 0 &&
        (target.place == EMU_PAGEABLE || source.place == EMU_PAGEABLE))
        EMU_TRY(emu_capture_forbid(stream));
    if (traits.peers_need_enabling && target.place == EMU_ON_DEVICE && source.place == EMU_ON_DEVICE)
        note_route(to, from, size);
    struct copy *copy = emu_work_new(sizeof *copy, run_copy);
    copy->to = target;
    copy->from = source;
    /* As on hardware, even the blocking call returns early where the host has no part in the copy. */
    return dispatch(&copy->work, stream, target.place != EMU_ON_DEVICE || source.place != EMU_ON_DEVICE);
}

static bool lies_on(const void *address, int device) {
    struct emu_pointer pointer = emu_describe(address);
    return pointer.place == EMU_ON_DEVICE && pointer.device == device;
}

int emu_copy_peer(const void *to, int to_device, const void *from, int from_device, size_t size, void *stream) {
    if (size > 0 && (!lies_on(to, to_device) || !lies_on(from, from_device)))
        return EMU_INVALID_VALUE;
    return emu_copy(to, EMU_DEVICE_SIDE, from, EMU_DEVICE_SIDE, size, stream);
}

int emu_fill(const void *to, uint32_t pattern, size_t width, size_t count, void *stream) {
    struct context *context;
    struct emu_span target;
    EMU_TRY(healthy_context(&context));
    if ((uintptr_t)to % width != 0 || count > SIZE_MAX / width)
        return EMU_INVALID_VALUE;
    EMU_TRY(target_on(&target, to, count * width, EMU_DEVICE_SIDE));
    struct fill *fill = emu_work_new(sizeof *fill, run_fill);
    fill->to = target;
    fill->pattern = pattern;
    fill->width = width;
    return dispatch(&fill->work, stream, target.place != EMU_ON_DEVICE);
}

static void run_rows(struct emu_work *work, int device) {
    const struct rows *rows = (struct rows *)work;
    struct emu_view to, from = {0};
    if (emu_view_open(&to, &rows->to, device) && emu_view_open(&from, &rows->from, device)) {
        for (size_t row = 0; row < rows->height; row++) {
            if (rows->from.size == 0)
                memset(to.bytes + row * rows->to_pitch, rows->value, rows->width);
            else
                memmove(to.bytes + row * rows->to_pitch, from.bytes + row * rows->from_pitch, rows->width);
        }
    }
    emu_view_close(&from);
    emu_view_close(&to);
}

static int submit_rows(struct emu_rows to, const struct emu_rows *from, uint8_t value, size_t width, size_t height,
                       void *stream) {
    struct context *context;
    struct emu_span target, source = {0};
    EMU_TRY(healthy_context(&context));
    if (width == 0 || height == 0 || to.pitch < width || (from != NULL && from->pitch < width))
        return EMU_INVALID_VALUE;
    EMU_TRY(target_on(&target, to.first, (height - 1) * to.pitch + width, to.side));
    if (from != NULL)
        EMU_TRY(span_on(&source, from->first, (height - 1) * from->pitch + width, from->side));
    struct rows *rows = emu_work_new(sizeof *rows, run_rows);
    *rows = (struct rows){rows->work, target, source, to.pitch, from != NULL ? from->pitch : 0, width, height, value};
    return submit_in_context(stream, &rows->work);
}

int emu_copy_rows(struct emu_rows to, struct emu_rows from, size_t width, size_t height, void *stream) {
    return submit_rows(to, &from, 0, width, height, stream);
}

int emu_fill_rows(struct emu_rows to, uint8_t value, size_t width, size_t height, void *stream) {
    return submit_rows(to, NULL, value, width, height, stream);
}

static void run_batch(struct emu_work *work, int device) {
    struct batch *batch = (struct batch *)work;
    for (size_t left = batch->count; left > 0; left--)
        run_copy(&batch->copies[left - 1].work, device);
}

static int submit_past_capture(void *handle, struct emu_work *work) {
    struct emu_stream *stream;
    LOCKED;
    int result = find_stream(handle, &stream);
    if (result == EMU_OK && (result = check_usable(stream)) == EMU_OK)
        enqueue(stream, work);
    emu_work_release(work);
    return result;
}

int emu_copy_batch(void *const *to, void *const *from, const size_t *sizes, size_t count, void *stream) {
    struct context *context;
    EMU_TRY(healthy_context(&context));
    if (to == NULL || from == NULL || sizes == NULL || count == 0)
        return EMU_INVALID_VALUE;
    struct batch *batch = emu_work_new(sizeof *batch + count * sizeof(struct copy), run_batch);
    batch->count = count;
    for (size_t i = 0; i < count; i++) {
        if (sizes[i] == 0 || target_on(&batch->copies[i].to, to[i], sizes[i], EMU_ANY_SIDE) != EMU_OK ||
            span_on(&batch->copies[i].from, from[i], sizes[i], EMU_ANY_SIDE) != EMU_OK) {
            emu_work_release(&batch->work);
            return EMU_INVALID_VALUE;
        }
    }
    return submit_past_capture(stream, &batch->work);
}
