// SiLU and GELU's tanh approximation both have the form x * sigmoid(f(x)). This function returns the activation and its
// derivative.
vec2 activated(float x, bool is_gelu) {
  const float gelu_factor = 1.5957691216;  // 2 sqrt(2 / pi)
  const float inner = is_gelu ? gelu_factor * (x + (0.044715 * x * x * x)) : x;
  const float inner_slope = is_gelu ? gelu_factor * (1 + (3 * 0.044715 * x * x)) : 1;
  const float open = 1 / (1 + exp(-clamp(inner, -60, 60)));
  return vec2(x * open, open + (x * open * (1 - open) * inner_slope));
}
