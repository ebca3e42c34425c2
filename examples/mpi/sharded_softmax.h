// Softmax over a vocabulary that is split between MPI ranks.
#pragma once

#include <mpi.h>
#include <normpack.h>

// Every rank calls this with its own [tokens, shard] logits; a shard may be empty. Each gets its
// part of the whole softmax, and the whole rows' states. Two floats a token cross the network.
npk_status sharded_softmax(MPI_Comm ranks, int tokens, size_t shard, float temperature,
                           const float* logits, float* probabilities, npk_softmax_state* states);
