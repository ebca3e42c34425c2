#include "support/pieces_case.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "support/attention_case.h"
#include "support/text.h"
#include "support/types.h"

namespace npk_test {
namespace {

// Each query's state, beside the logits that it has taken in.
class Shard {
 public:
  Shard(size_t queries, Edge edge)
      : states_(queries, edge), seen_(queries), promised_(queries, true) {
    for (npk_softmax_state& state : states_) state = NPK_SOFTMAX_STATE_INIT;
  }

  void start_from_sink(float sink) {
    for (npk_softmax_state& state : states_) state = {sink, 1};
    for (std::vector<Logit>& seen : seen_) seen = {{sink}};
  }

  std::string step(const AttentionCase& tile, bool wants_p, bool wants_rescale) {
    const std::vector<npk_softmax_state> before(states_.begin(), states_.end());
    const Guarded<float> rescale(states_.size(), tile.conditions.edge);
    const Outcome outcome = tile.run(
        [&](const void* x, void* p, npk_attention_options* options) {
          return npk_softmax_step(tile.type, tile.shape.queries, tile.shape.keys, x, p,
                                  states_.data(), wants_rescale ? rescale.data() : nullptr,
                                  options);
        },
        wants_p);
    pieces_++;
    std::string error = outcome.error;
    for (size_t q = 0; q < states_.size() && error.empty(); q++) {
      const size_t start = take_in(tile, q);
      const SoftmaxRow row(seen_[q], pieces_);
      const bool judged = promised_[q] && !row.poisoned();
      if (judged) error = judge_state(row, states_[q]);
      if (judged && error.empty() && wants_rescale) {
        error = judge_rescale(before[q].max, states_[q].max, rescale[q]);
      }
      if (!error.empty()) return tile.describe() + text(": query %zu's ", q) + error;
      if (!wants_p) continue;
      error = tile.judge_row(outcome.bits, q, [&](size_t key) {
        if (!judged) return Expected::anything();
        return row.empty() ? Expected::exactly(0) : row.numerator(start + key);
      });
    }
    return error.empty() ? error : "step of " + error;
  }

  // Takes in the keys that follow this shard's, and hands the states over in either order.
  std::string merge(const Shard& next, bool swapped) {
    pieces_ += next.pieces_ + 1;
    for (size_t q = 0; q < states_.size(); q++) {
      const npk_softmax_state a = swapped ? next.states_[q] : states_[q];
      const npk_softmax_state b = swapped ? states_[q] : next.states_[q];
      states_[q] = npk_softmax_merge(a, b);
      seen_[q].insert(seen_[q].end(), next.seen_[q].begin(), next.seen_[q].end());
      promised_[q] = promised_[q] && next.promised_[q];
      const SoftmaxRow row(seen_[q], pieces_);
      const std::string error = promised_[q] && !row.poisoned() ? judge_state(row, states_[q]) : "";
      if (error.empty()) continue;
      return text("merge of {%.9g, %.9g} and {%.9g, %.9g}: ", a.max, a.sum, b.max, b.sum) + error;
    }
    return "";
  }

  // The tile's logits begin at `start` among those taken in.
  std::string apply(const AttentionCase& tile, size_t start) const {
    const Outcome outcome = tile.run([&](const void* x, void* y, npk_attention_options* options) {
      return npk_softmax_apply(tile.type, tile.shape.queries, tile.shape.keys, x, y, states_.data(),
                               options);
    });
    std::string error = outcome.error;
    for (size_t q = 0; q < states_.size() && error.empty(); q++) {
      const SoftmaxRow row(seen_[q], pieces_);
      error = tile.judge_row(outcome.bits, q, [&](size_t key) {
        return promised_[q] ? attention_result(row, start + key) : Expected::anything();
      });
      if (!error.empty()) error += text("; state {%.9g, %.9g}", states_[q].max, states_[q].sum);
    }
    return error.empty() ? error : "apply of " + error;
  }

 private:
  size_t take_in(const AttentionCase& tile, size_t q) {
    const size_t start = seen_[q].size();
    const std::vector<Logit> logits = tile.logits(q);
    promised_[q] = promised_[q] && logits.size() == tile.shape.keys;
    for (const Logit& logit : logits) seen_[q].push_back({round_to(NPK_F32, logit.z), logit.doubt});
    return start;
  }

  static std::string judge_state(const SoftmaxRow& row, npk_softmax_state state) {
    if (!row.max().accepts(NPK_F32, state.max)) return "max " + row.max().complaint(state.max);
    const Expected sum = row.empty() ? Expected::exactly(0) : row.sum();
    return sum.accepts(NPK_F32, state.sum) ? "" : "sum " + sum.complaint(state.sum);
  }

  static std::string judge_rescale(double old_max, double new_max, double got) {
    const Expected expected = old_max == -INFINITY
                                  ? Expected::exactly(0)
                                  : SoftmaxRow({Logit{old_max}, Logit{new_max}}).numerator(0);
    return expected.accepts(NPK_F32, got) ? "" : "rescale " + expected.complaint(got);
  }

  Guarded<npk_softmax_state> states_;
  std::vector<std::vector<Logit>> seen_;
  std::vector<bool> promised_;
  size_t pieces_ = 0;
};

std::vector<AttentionCase> draw_tiles(const AttentionCase& whole, Random& random) {
  std::vector<size_t> cuts = {0, whole.shape.keys};
  for (size_t more = random.below(4); more != 0; more--) {
    cuts.push_back(random.below(whole.shape.keys + 1));
  }
  std::sort(cuts.begin(), cuts.end());
  std::vector<AttentionCase> tiles;
  for (size_t i = 1; i < cuts.size(); i++) {
    tiles.push_back(whole.part(0, whole.shape.queries, cuts[i - 1], cuts[i]));
  }
  return tiles;
}

std::string check_in_pieces(AttentionCase whole, Random random) {
  const size_t queries = whole.shape.queries;
  const std::vector<float> sinks = std::exchange(whole.sinks, {});
  const bool has_sink = !sinks.empty() && std::isfinite(sinks[0]);
  const std::vector<AttentionCase> tiles = draw_tiles(whole, random);

  Shard total(queries, whole.conditions.edge);
  if (has_sink) total.start_from_sink(sinks[0]);
  std::string error;
  for (size_t i = 0; i < tiles.size() && error.empty(); i++) {
    const bool wants_p = !random.one_in(4);
    const bool wants_rescale = !random.one_in(4);
    if (random.one_in(3)) {
      Shard apart(queries, whole.conditions.edge);
      error = apart.step(tiles[i], wants_p, wants_rescale);
      if (error.empty()) error = total.merge(apart, random.one_in(2));
    } else {
      error = total.step(tiles[i], wants_p, wants_rescale);
    }
  }
  size_t start = has_sink ? 1 : 0;
  for (size_t i = 0; i < tiles.size() && error.empty(); i++) {
    error = total.apply(tiles[i], start);
    start += tiles[i].shape.keys;
  }
  return error;
}

}  // namespace

std::string check_random_pieces(size_t queries, size_t keys, Random& random) {
  const AttentionCase whole = AttentionCase::draw({1, 1, queries, keys}, random);
  const Random tiling(random.bits());
  return whole.with_either_scale(
      [&](const AttentionCase& test) { return check_in_pieces(test, tiling); });
}

}  // namespace npk_test
