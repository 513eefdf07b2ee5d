// The mean of the squared distances from the mean. It cannot cancel.
float row_variance(int row, float mean) {
    float total = 0.0;
    for (int i = 0; i < row_words; i++) {
        float distance_from_mean = value_at(row, i) - mean;
        total += distance_from_mean * distance_from_mean;
    }
    return total / float(row_words);
}
