// Reads a registry entry's "key=value key=value".
#include <stdlib.h>
#include <string.h>

#include "sweep.h"

static const struct {
  const char* name;
  size_t size;
} types[] = {
    [NPK_F32] = {"f32", 4}, [NPK_F16] = {"f16", 2}, [NPK_BF16] = {"bf16", 2},
    [NPK_S8] = {"s8", 1},   [NPK_U8] = {"u8", 1},   [NPK_BOOL] = {"bool", 1},
};

// Returns the text from the parameter's value on, or "".
static const char* find(const sweep_run* run, const char* parameter) {
  const size_t length = strlen(parameter);
  for (const char* text = run->ukernel->parameters; *text; text += strspn(text, " ")) {
    if (strncmp(text, parameter, length) == 0 && text[length] == '=') {
      return text + length + 1;
    }
    text += strcspn(text, " ");
  }
  return "";
}

static bool starts_with_word(const char* text, const char* word) {
  return strcspn(text, " ") == strlen(word) && strncmp(text, word, strlen(word)) == 0;
}

bool sweep_is(const sweep_run* run, const char* parameter, const char* value) {
  return starts_with_word(find(run, parameter), value);
}

size_t sweep_number(const sweep_run* run, const char* parameter) {
  return strtoul(find(run, parameter), NULL, 10);
}

npk_type sweep_type(const sweep_run* run, const char* parameter) {
  const char* text = find(run, parameter);
  while (text[strcspn(text, "_ ")] == '_') {
    text += strcspn(text, "_") + 1;
  }
  npk_type type = NPK_BOOL;
  while (type != NPK_F32 && !starts_with_word(text, types[type].name)) {
    type--;
  }
  return type;
}

size_t sweep_size_of(npk_type type) { return types[type].size; }
