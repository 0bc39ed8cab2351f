// Losses. Their targets come from the data set, and are not operands.

class Loss<string mnemonic, string unreduced> : Stereotype<mnemonic, "loss"> {
  let loss = true;
  let params = [Choice<"reduction", ["mean", "sum", "none"], "'mean'">];
  let require = [
    Require<"is_float(x)", "the input is {dtype(x)}, but a loss needs floating-point values">,
    Require<"rank(x) >= 1", "the input is a scalar, but a loss needs a batch">,
  ];
  let results = [Result<"y", unreduced # " if reduction == 'none' else []">];
  let autocast = "'float'";
}

def CrossEntropy : Loss<"cross_entropy", "[*x[:1], *x[2:]]"> {
  let summary = "Cross-entropy of logits against class indices";
  let flops = "5 * numel(x)";
  let saves = "[tensor(x, 'fp32')]";
  let backwardScratch = "[tensor(x, 'fp32')]";
  let torch = [{
    # Targets come from the data set: class 0 stands in for them.
    target = x.new_zeros(x.shape[:1] + x.shape[2:] if x.dim() > 1 else (), dtype=torch.int64)
    return F.cross_entropy(x.float(), target, reduction=reduction)
  }];
}

def BinaryCrossEntropy : Loss<"binary_cross_entropy", "x"> {
  let summary = "Cross-entropy of independent probabilities, or of their logits";
  let params = [
    Choice<"reduction", ["mean", "sum", "none"], "'mean'">,
    Param<"logits", "bool", "false">,
  ];
  let flops = "(16 if logits else 12) * numel(x)";
  let saves = "[x, tensor(x, dtype(x))]";
  let torch = [{
    # Targets come from the data set: zeros stand in for them.
    loss = F.binary_cross_entropy_with_logits if logits else F.binary_cross_entropy
    return loss(x, torch.zeros_like(x), reduction=reduction)
  }];
}

def MeanSquaredError : Loss<"mean_squared_error", "x"> {
  let summary = "The squared difference from a target";
  let flops = "3 * numel(x)";
  let saves = "[x, tensor(x, dtype(x))]";
  let torch = [{
    # Targets come from the data set: zeros stand in for them.
    return F.mse_loss(x, torch.zeros_like(x), reduction=reduction)
  }];
}

def GaussianKL : Loss<"gaussian_kl", "x[:1]"> {
  let summary = "The divergence of a Gaussian from the standard one";
  let require = [HoldsMeanAndVariance];
  let flops = "9 * numel(x) / 2";
  let saves = "[x, tensor([numel(x) / 2], dtype(x))]";
  let torch = [{
    mean, log_variance = x.chunk(2, -1)
    each = (mean.square() + log_variance.exp() - log_variance - 1).reshape(len(x), -1).sum(1) / 2
    return each if reduction == "none" else each.mean() if reduction == "mean" else each.sum()
  }];
}
