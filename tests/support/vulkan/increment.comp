#version 450

// Both bindings name the same buffer. The validation layer treats a binding that is read and written as a write alone,
// and it does not report one shader's write after another's.
layout(binding = 0) readonly buffer Before { uint before; };
layout(binding = 1) writeonly buffer After { uint after; };

void main() { after = before + 1; }
