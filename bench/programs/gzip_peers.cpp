// examples/gzip.c without weir.
//
//   bench-gzip-peers loop      one zlib stream
//   bench-gzip-peers oneTBB    the example's blocks, recycled, through parallel_pipeline
#include <cstdio>
#include <cstring>
#include <err.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <string_view>
#include <unistd.h>
#include <vector>
#include <zlib.h>

using namespace oneapi::tbb;

constexpr uInt block_size = 128 * 1024, window_size = 32 * 1024;

struct block {
    unsigned char window[window_size], plain[block_size], packed[block_size + block_size / 8];
    uInt plain_size, packed_size;
    uLong crc;
    bool first;
};

struct compressor : z_stream {
    compressor() : z_stream{}
    {
        if (deflateInit2(this, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -15, 8, Z_DEFAULT_STRATEGY) != 0)
            errx(1, "out of memory");
    }

    ~compressor()
    {
        deflateEnd(this);
    }

    void pack(block &work)
    {
        deflateReset(this);
        deflateSetDictionary(this, work.window, work.first ? 0 : window_size);
        next_in = work.plain;
        avail_in = work.plain_size;
        next_out = work.packed;
        avail_out = sizeof work.packed;
        deflate(this, work.plain_size < block_size ? Z_FINISH : Z_SYNC_FLUSH);
        work.packed_size = uInt{sizeof work.packed} - avail_out;
        work.crc = crc32(0, work.plain, work.plain_size);
    }
};

static void compress_in_a_loop()
{
    std::vector<char> plain(block_size);
    gzFile out = gzdopen(dup(STDOUT_FILENO), "wb");

    gzbuffer(out, block_size);
    while (size_t size = fread(plain.data(), 1, block_size, stdin))
        gzfwrite(plain.data(), 1, size, out);
    if (gzclose(out) != Z_OK)
        errx(1, "cannot write");
}

static void compress_with_tbb()
{
    std::vector<block> blocks(4 * static_cast<size_t>(info::default_concurrency()));
    enumerable_thread_specific<compressor> compressors;
    const block *latest = nullptr;
    size_t next = 0;
    uLong crc = 0, size = 0;

    auto read = [&](flow_control &flow) -> block * {
        if (latest != nullptr && latest->plain_size < block_size) {
            flow.stop();
            return nullptr;
        }
        block *work = &blocks[next++ % blocks.size()];
        work->first = latest == nullptr;
        if (latest != nullptr)
            memcpy(work->window, latest->plain + block_size - window_size, window_size);
        work->plain_size = static_cast<uInt>(fread(work->plain, 1, block_size, stdin));
        latest = work;
        return work;
    };
    auto pack = [&](block *work) {
        compressors.local().pack(*work);
        return work;
    };
    auto write = [&](block *work) {
        crc = crc32_combine(crc, work->crc, static_cast<z_off_t>(work->plain_size));
        size += work->plain_size;
        fwrite(work->packed, 1, work->packed_size, stdout);
    };

    fwrite("\x1f\x8b\x08\0\0\0\0\0\0\x03", 1, 10, stdout);
    parallel_pipeline(blocks.size(),
                      make_filter<void, block *>(filter_mode::serial_in_order, read) &
                          make_filter<block *, block *>(filter_mode::parallel, pack) &
                          make_filter<block *, void>(filter_mode::serial_in_order, write));
    for (uLong number : {crc, size})
        for (int shift = 0; shift < 32; shift += 8)
            putchar(static_cast<unsigned char>(number >> shift));
}

int main(int argc, char **argv)
{
    const std::string_view way = argc == 2 ? argv[1] : "";

    if (way == "loop")
        compress_in_a_loop();
    else if (way == "oneTBB")
        compress_with_tbb();
    else
        errx(2, "usage: bench-gzip-peers loop|oneTBB");
    return ferror(stdin) || ferror(stdout) || fclose(stdout) != 0;
}
