// One operation under a SPIR-V execution mode, which GLSL cannot name: the job adds it to the compiled module.
#needs ${mode}_$type
#when type=fp16
#needs float16
#end

$result_type probe($a_type a, $b_type b) {
#when operation=add
    return a + b;
#end
#when operation=multiply
    return a * b;
#end
#when operation=narrow
    return $result_type(a);
#end
#when operation=less
    return $result_type(lessThan(a, b));
#end
#when operation=equal
    return $result_type(equal(a, b));
#end
#when operation=isnan
    return $result_type(isnan(a));
#end
}

#include "typed_main"
