// TensorFlow.js's and ONNX Runtime's form. Its exponential cannot overflow.
vec4 squash(vec4 x) {
    vec4 decay = exp(-2.0 * abs(x));
    return sign(x) * ((1.0 - decay) / (1.0 + decay));
}
