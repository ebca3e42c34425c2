#include "sharded_softmax.h"

// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature
static void merge_states(void* from, void* into, int* count, MPI_Datatype* type) {
  (void)type;
  const npk_softmax_state* theirs = from;
  npk_softmax_state* ours = into;
  for (int i = 0; i < *count; i++) {
    ours[i] = npk_softmax_merge(theirs[i], ours[i]);
  }
}

static void reduce_states(MPI_Comm ranks, int tokens, npk_softmax_state* states) {
  MPI_Datatype state = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_FLOAT, &state);
  MPI_Type_commit(&state);
  // Not declared commutative: merged in the ranks' order, the states round alike on every rank.
  MPI_Op merge = MPI_OP_NULL;
  MPI_Op_create(merge_states, 0, &merge);
  MPI_Allreduce(MPI_IN_PLACE, states, tokens, state, merge, ranks);
  MPI_Op_free(&merge);
  MPI_Type_free(&state);
}

npk_status sharded_softmax(MPI_Comm ranks, int tokens, size_t shard, float temperature,
                           const float* logits, float* probabilities, npk_softmax_state* states) {
  npk_attention_options options = NPK_ATTENTION_OPTIONS_INIT;
  options.scale = 1 / temperature;
  for (int i = 0; i < tokens; i++) {
    states[i] = (npk_softmax_state)NPK_SOFTMAX_STATE_INIT;
  }

  // A rank whose call fails still joins the reduction, or the others would wait for ever. Its NaN
  // keeps them from taking a part of the vocabulary for the whole.
  const npk_status status =
      npk_softmax_step(NPK_F32, tokens, shard, logits, NULL, states, NULL, &options);
  for (int i = 0; status != NPK_OK && i < tokens; i++) {
    states[i] = (npk_softmax_state){NAN, NAN};
  }
  reduce_states(ranks, tokens, states);
  if (status != NPK_OK) {
    return status;
  }
  return npk_softmax_apply(NPK_F32, tokens, shard, logits, probabilities, states, &options);
}
