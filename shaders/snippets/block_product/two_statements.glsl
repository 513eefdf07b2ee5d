// TensorFlow.js today: the two products are added one after the other.
void add_product(inout vec4 total, vec4 a, vec4 b) {
    total += a.rrbb * b.rgrg;
    total += a.ggaa * b.baba;
}
