$F op_add($F a, $F b) { return a + b; }
$F op_subtract($F a, $F b) { return a - b; }
$F op_multiply($F a, $F b) { return a * b; }
$F op_divide($F a, $F b) { return a / b; }
$F op_mod($F a, $F b) { return mod(a, b); }
$F op_min($F a, $F b) { return min(a, b); }
$F op_max($F a, $F b) { return max(a, b); }
$F op_step($F a, $F b) { return step(a, b); }
$F op_multiply_add($F a, $F b, $F c) { return a * b + c; }
$F op_clamp($F a, $F b, $F c) { return clamp(a, b, c); }
$F op_mix($F a, $F b, $F c) { return mix(a, b, c); }
$F op_smoothstep($F a, $F b, $F c) { return smoothstep(a, b, c); }
$F op_mix_bool($F a, $F b, $U c) { return mix(a, b, $B(c)); }
