// Attention proper. Its projections are linear layers, put together in blocks.

def Attention : Stereotype<"attention", "attention"> {
  let summary = "Scaled dot-product attention";
  let description = [{
    Operands are `[batch, heads, length, width]`. Keys and values may have fewer heads than the
    queries, another length, and values another width. The MACs are those of the full products,
    whatever is masked. Without a fused kernel, the scores and their softmax exist together.
  }];
  let params = [
    Param<"causal", "bool", "false">,
    Param<"dropout", "number", "0", "The share of attention weights dropped in training.">,
  ];
  let inputs = [Input<"q">, Input<"k">, Input<"v">];
  let lets = [Let<"scores", "[*q[:3], k[2]]">];
  let require = [
    Require<"all([rank(t) == 4 for t in [q, k, v]])",
            "q, k and v must be [batch, heads, length, width], but are {q}, {k} and {v}">,
    Require<"q[0] == k[0] and q[3] == k[3]", "q is {q} and k is {k}: batch and width must agree">,
    Require<"k[:3] == v[:3]", "k is {k} and v is {v}: only their widths may differ">,
    Require<"q[1] % k[1] == 0", "{q[1]} query heads are not a multiple of {k[1]} key heads">,
  ];
  let results = [Result<"y", "[*q[:3], v[3]]">];
  let macs = "prod(scores) * (q[3] + v[3])";
  let flops = "6 * prod(scores)";
  let axisOrder = "range(4) if flash else none";
  let scratch = "[] if flash else [tensor(scores, dtype(q)), tensor(scores, dtype(q))]";
}

def AttentionScores : Stereotype<"attention_scores", "attention"> {
  let summary = "Queries times transposed keys, scaled";
  let description = "A causal mask is a temporary of the result's size, and saves no MACs.";
  let params = [Param<"causal", "bool", "false">];
  let inputs = [Input<"q">, Input<"k">];
  let require = [
    Require<"rank(q) >= 3 and rank(q) == rank(k)",
            "q and k must be [batch, length, width] or have a heads axis too, but are {q} and {k}">,
    Require<"q[0] == k[0] and q[-1] == k[-1]", "q is {q} and k is {k}: batch and width must agree">,
  ];
  let results = [Result<"y", "[*q[:-1], k[-2]]">];
  let macs = "numel(y) * q[-1]";
  let flops = "(2 if causal else 1) * numel(y)";
  let scratch = "[tensor(y, dtype(y))] if causal else []";
}
