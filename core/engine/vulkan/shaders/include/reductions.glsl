// Every thread of the workgroup must call these reductions, and every thread gets the result. The order of a sum is
// fixed.

shared vec4 of_subgroup[THREADS];

vec4 group_sum(vec4 value) {
  value = subgroupAdd(value);
  if (gl_NumSubgroups == 1) return value;
  // Other threads may still be reading the shared memory of the previous reduction.
  barrier();
  if (subgroupElect()) of_subgroup[gl_SubgroupID] = value;
  barrier();
  vec4 sum = vec4(0);
  for (uint i = 0; i < gl_NumSubgroups; ++i) sum += of_subgroup[i];
  return sum;
}

float group_sum(float value) { return group_sum(vec4(value, 0, 0, 0)).x; }

float group_max(float value) {
  value = subgroupMax(value);
  if (gl_NumSubgroups == 1) return value;
  barrier();
  if (subgroupElect()) of_subgroup[gl_SubgroupID].x = value;
  barrier();
  for (uint i = 0; i < gl_NumSubgroups; ++i) value = max(value, of_subgroup[i].x);
  return value;
}
