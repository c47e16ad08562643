package com.example.spill;

/**
 * The shape of a cache.
 *
 * @param layers the model's layers; twice that, if keys and values have pages of their own
 * @param pageBytes one page of one layer; a multiple of 4 KiB lets every direct path take it
 * @param pagesPerChunk the pages of each layer that are stored together
 * @param slots the chunks that the file has room for
 */
public record Geometry(int layers, int pageBytes, int pagesPerChunk, int slots) {
    public Geometry {
        if (layers < 1 || pageBytes < 1 || pagesPerChunk < 1 || slots < 1) {
            throw new IllegalArgumentException("Each figure of a cache's geometry must be positive.");
        }
    }

    long chunkBytes() {
        return Math.multiplyExact((long) layers * pagesPerChunk, pageBytes);
    }
}
