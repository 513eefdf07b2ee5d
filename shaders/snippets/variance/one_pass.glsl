// The mean square minus the squared mean. It cancels when the mean is far from zero.
float row_variance(int row, float mean) {
    float total = 0.0;
    for (int i = 0; i < row_words; i++) {
        total += value_at(row, i) * value_at(row, i);
    }
    return max(total / float(row_words) - mean * mean, 0.0);
}
