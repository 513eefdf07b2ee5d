// One built-in, or several that share a compile and are told apart by a uniform.
// In the included file $F, $I, $U and $B are the case's float, int, uint and bool types, scalar or vector.
#when precision=mediump
#needs mediump
precision mediump float;
precision mediump int;
#end

#include "builtin/$group"

#when precision=mediump
precision highp float;
precision highp int;
#end

#when shared=True
uniform int operation;
#end

// A conversion has its operand's precision. Without this highp step, a 16-bit -1 would become 65535.
$U signed_bits($I value) { return $U(value); }

$U probe($parameters) {
    $dispatch
}

#include "probe_main"
