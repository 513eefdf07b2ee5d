// Integer division is exact on every GPU.
int remainder(int index, int divisor) {
    return index - divisor * (index / divisor);
}
