#include "json/index.h"

#include <string.h>

#include "simd/bytes.h"

enum {
    WINDOW = 64,
    BLOCK = 8 << 10, /* a seek walks half of one */
    BLOCKS_PER_TASK = 64,
    SHORT_TEXT = 16 * BLOCK,
};

/* Block k starts just past the first comma in the k-th stretch of BLOCK bytes, and is empty if that
 * has none. A comma is rarely in a string, so a block can be summed up before its predecessors. */
struct json_index_block {
    const char *start;
    ptrdiff_t rise, lowest; /* depths, from that at its start: at its end, and the least */
    size_t commas;          /* at the least depth */
    bool ends_quoted;
};

/* A bit for each byte of a window. */
typedef struct punctuation {
    uint64_t brackets; /* and backslashes and bars, which are rare, and come at no cost */
    uint64_t commas, quotes;
} punctuation;

static inline punctuation punctuation_at(const char *at, const char *limit) {
    char padded[WINDOW];
    if (limit - at < WINDOW)
        at = memcpy(memset(padded, 0, WINDOW), at, limit - at);
    punctuation found = {0};
#pragma GCC unroll 4
    for (int i = 0; i < WINDOW; i += BYTES_LANES) {
        signed_bytes text;
        memcpy(&text, at + i, sizeof text);
        signed_bytes folded = text | 0x20; /* makes [ \ ] into { | } */
        found.brackets |= (uint64_t)bytes_bits((folded > 'z') & (folded < '~')) << i;
        found.commas |= (uint64_t)bytes_bits(text == ',') << i;
        found.quotes |= (uint64_t)bytes_bits(text == '"') << i;
    }
    return found;
}

/* What a byte adds to the depth. */
static const signed char rises[256] = {['['] = 1, ['{'] = 1, [']'] = -1, ['}'] = -1};

/* `json_index_advance` without the jumps. */
static json_position walk(json_position place, size_t commas, const char *limit) {
    const char *escaped = NULL;
    for (const char *window = place.at; window < limit;) {
        punctuation found = punctuation_at(window, limit);
        for (uint64_t bits = found.brackets | found.commas | found.quotes; bits; bits &= bits - 1) {
            const char *at = window + __builtin_ctzll(bits);
            unsigned char byte = *at;
            if (place.quoted) {
                if (at != escaped && byte == '\\')
                    escaped = at + 1;
                place.quoted = at == escaped || byte != '"';
                continue;
            }
            place.quoted = byte == '"';
            place.commas += (byte == ',') & (place.depth == 0);
            place.depth += rises[byte];
            if (place.depth < 0 || place.commas == commas) {
                place.at = at + 1;
                return place;
            }
        }
        window = limit - window > WINDOW ? window + WINDOW : limit;
    }
    place.at = limit;
    return place;
}

static void summarise(json_index_block *block, const char *end, bool quoted) {
    json_position place = walk((json_position){block->start, 0, 0, quoted}, SIZE_MAX, end);
    for (block->lowest = 0; place.depth < 0; block->lowest--)
        place = walk((json_position){.at = place.at}, SIZE_MAX, end);
    block->rise = block->lowest + place.depth;
    block->commas = place.commas;
    block->ends_quoted = place.quoted;
}

/* Sets each bit that has an odd number of set bits at or below it. */
static uint64_t running_parity(uint64_t bits) {
    for (int shift = 1; shift < WINDOW; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* As `summarise` from outside a string, but it looks only at brackets, and at the commas that
 * count. False if there is a backslash, since not every quote then starts or ends a string. */
static bool summarise_quickly(json_index_block *block, const char *end) {
    if (memchr(block->start, '\\', end - block->start))
        return false;
    ptrdiff_t above = 0, lowest = 0;
    size_t commas = 0;
    uint64_t quoted = 0;
    for (ptrdiff_t done = 0; done < end - block->start; done += WINDOW) {
        const char *window = block->start + done;
        punctuation found = punctuation_at(window, end);
        quoted = running_parity(found.quotes) ^ -(quoted >> 63);
        uint64_t counted = above == 0 ? ~0ULL : 0; /* the bytes at the least depth */
        for (uint64_t bits = found.brackets & ~quoted; bits; bits &= bits - 1) {
            ptrdiff_t before = above;
            above += rises[(unsigned char)window[__builtin_ctzll(bits)]];
            uint64_t onward = bits | -bits;
            counted ^= onward & -(uint64_t)((before == 0) != (above == 0));
            if (above < 0) {
                lowest--;
                above = 0;
                commas = 0;
                counted = onward;
            }
        }
        for (counted &= found.commas & ~quoted; counted; counted &= counted - 1)
            commas++;
    }
    *block = (json_index_block){block->start, lowest + above, lowest, commas, quoted >> 63};
    return true;
}

static size_t block_count(const json_index *index) {
    return (size_t)(index->end - index->text) / BLOCK + 1;
}

/* Just past the first comma in `size` bytes from the start of a stretch, or NULL. */
static const char *past_comma(const json_index *index, size_t stretch, size_t size) {
    if (stretch == block_count(index))
        return NULL;
    const char *from = index->text + stretch * BLOCK;
    size_t left = index->end - from;
    const char *comma = memchr(from, ',', left < size ? left : size);
    return comma ? comma + 1 : NULL;
}

static void summarise_blocks(void *argument, size_t first, size_t end) {
    const json_index *index = argument;
    for (size_t k = first; k < end; k++) {
        json_index_block *block = &index->blocks[k];
        *block = (json_index_block){.start = past_comma(index, k, BLOCK)};
        if (k == 0)
            block->start = index->text;
        else if (!block->start)
            continue;
        const char *next = past_comma(index, k + 1, SIZE_MAX);
        if (!summarise_quickly(block, next ? next : index->end))
            summarise(block, next ? next : index->end, false);
    }
}

bool json_index_init(json_index *index, const char *text, size_t size, const octray_host *host,
                     octray_error *error) {
    *index = (json_index){text, text + size, NULL};
    if (size < SHORT_TEXT)
        return true;
    size_t count = block_count(index);
    json_index_block *blocks = index->blocks =
        octray_allocate(host, count + 1, sizeof *blocks, error);
    if (!blocks || !octray_run_ranges(host, count, BLOCKS_PER_TASK, summarise_blocks, index, error))
        return false;
    blocks[count] = (json_index_block){.start = index->end};
    for (size_t k = count; k-- > 0;)
        if (!blocks[k].start)
            blocks[k].start = blocks[k + 1].start;
    for (size_t k = 1; k < count; k++)
        if (blocks[k - 1].ends_quoted)
            summarise(&blocks[k], blocks[k + 1].start, true);
    return true;
}

void json_index_finish(json_index *index, const octray_host *host) {
    octray_free(host, index->blocks);
    index->blocks = NULL;
}

/* The first block that starts at or after `at`, or one that ends there. */
static const json_index_block *block_from(const json_index *index, const char *at) {
    const json_index_block *block = &index->blocks[(at - index->text) / BLOCK];
    return block + (block->start < at);
}

static bool arrived(json_position place, size_t commas, const char *limit) {
    return place.depth < 0 || place.commas == commas || place.at >= limit;
}

static const char *earlier(const char *a, const char *b) {
    return a < b ? a : b;
}

json_position json_index_advance(const json_index *index, json_position place, size_t commas,
                                 const char *limit) {
    if (arrived(place, commas, limit))
        return place;
    if (!index->blocks)
        return walk(place, commas, limit);
    const json_index_block *block = block_from(index, place.at);
    place = walk(place, commas, earlier(block->start, limit));
    for (; !arrived(place, commas, limit); block++) {
        ptrdiff_t lowest = place.depth + block->lowest;
        size_t passed = place.commas + (lowest == 0 ? block->commas : 0);
        if (lowest < 0 || passed >= commas || block[1].start > limit)
            place = walk(place, commas, earlier(block[1].start, limit));
        else
            place = (json_position){block[1].start, passed, place.depth + block->rise,
                                    block->ends_quoted};
    }
    return place;
}

void json_array_index_init(json_array_index *list, const json_index *index, const char *at,
                           const char *end) {
    list->index = index;
    list->mark_count = 0;
    json_position place = {.at = at + 1};
    size_t step = (size_t)(end - at) / JSON_ARRAY_MARKS + BLOCK;
    do {
        list->marks[list->mark_count++] = place;
        bool last = !index->blocks || (size_t)(end - place.at) <= step;
        const char *limit = last ? end : earlier(block_from(index, place.at + step)->start, end);
        place = json_index_advance(index, place, SIZE_MAX, limit);
    } while (!arrived(place, SIZE_MAX, end));

    const char *first = at + 1 + strspn(at + 1, " \t\r\n");
    list->count = *first == ']' ? 0 : place.commas + 1;
}

const char *json_array_index_seek(const json_array_index *list, size_t item) {
    size_t mark = list->mark_count - 1;
    while (mark > 0 && list->marks[mark].commas >= item)
        mark--;
    return json_index_advance(list->index, list->marks[mark], item, list->index->end).at;
}
