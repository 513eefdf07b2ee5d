// TensorFlow.js's im2col until 2021. Where division goes through a reciprocal, mod(41.0, 41.0) can be 41.
int remainder(int index, int divisor) {
    return int(mod(float(index), float(divisor)));
}
