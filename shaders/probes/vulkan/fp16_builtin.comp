// One built-in on halves, or several that share a compile and are told apart by a uniform.
#needs float16
#include "builtin/$group"

#when shared=True
uniform int operation;
#end

f16vec4 probe($parameters) {
    $dispatch
}

#include "typed_main"
