// The width written into the source.
int extent() {
    return $width;
}
