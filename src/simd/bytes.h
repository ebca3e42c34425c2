// Up to eight bytes as a little-endian integer, for instruction sets with no masked access.
// Registers only: a vector load from a small stack buffer would stall on the stores that fill it.
#pragma once

NPK_INLINE uint64_t npk_load_piece(const void* p, size_t offset, size_t size) {
  uint64_t piece = 0;
  memcpy(&piece, (const char*)p + offset, size);
  return piece << (8 * offset);
}

NPK_INLINE void npk_store_piece(void* p, size_t offset, size_t size, uint64_t bytes) {
  const uint64_t piece = bytes >> (8 * offset);
  memcpy((char*)p + offset, &piece, size);
}

// 1 <= size <= 8. Two pieces, which may overlap, cover any size.
NPK_INLINE uint64_t npk_load_bytes(const void* p, size_t size) {
  if (size == 8) {
    return npk_load_piece(p, 0, 8);
  }
  if (size >= 4) {
    return npk_load_piece(p, 0, 4) | npk_load_piece(p, size - 4, 4);
  }
  if (size >= 2) {
    return npk_load_piece(p, 0, 2) | npk_load_piece(p, size - 2, 2);
  }
  return npk_load_piece(p, 0, 1);
}

NPK_INLINE void npk_store_bytes(void* p, size_t size, uint64_t bytes) {
  if (size == 8) {
    npk_store_piece(p, 0, 8, bytes);
  } else if (size >= 4) {
    npk_store_piece(p, 0, 4, bytes);
    npk_store_piece(p, size - 4, 4, bytes);
  } else if (size >= 2) {
    npk_store_piece(p, 0, 2, bytes);
    npk_store_piece(p, size - 2, 2, bytes);
  } else {
    npk_store_piece(p, 0, 1, bytes);
  }
}
