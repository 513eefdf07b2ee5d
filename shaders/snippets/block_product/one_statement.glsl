// TensorFlow.js at first. It gave wrong products on Windows.
void add_product(inout vec4 total, vec4 a, vec4 b) {
    total += a.rrbb * b.rgrg + a.ggaa * b.baba;
}
