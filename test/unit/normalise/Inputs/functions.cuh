// Code that each step of normalising rewrites. It runs on the host and in a kernel alike.
// FUNCTION(name) starts a function of `int a`, `int b` and four cells of `int *memory`.

FUNCTION(cases) {
  int sum = 0;
  for (int i = 0; i < a; ++i)
    switch ((i + b) % 6) {
    case 0:
    case 4:
      sum += 3;
      continue;
    case 1:
      sum *= 2;
      [[fallthrough]];
    case 2:
      sum ^= 5;
      break;
    case 5:
      return sum;
    default:
      --sum;
    }
  return sum + 1000;
}

FUNCTION(unrolled_with_exits) {
  int table[2][5] = {};
  int last = -1;
  for (int row = 0; row < 2; ++row)
    for (int i = 0; i < 5; ++i) {
      if (i == a)
        continue;
      if (i + row == b)
        break;
      table[row][i] = last = 7 * i + row + (i ? table[row][i - 1] : a);
      if (last > 60)
        goto done;
    }
done:
  return table[0][3] + 3 * table[1][4] + 5 * table[1][1] + last;
}

FUNCTION(bit_fields) {
  struct {
    unsigned low : 3, flag : 1, wide : 17;
    int sign : 5;
    unsigned top : 6;
  } packed;
  packed.low = a;
  packed.wide = 99999;
  packed.flag = 0;
  packed.sign = -b;
  packed.top = 60;
  for (int i = 0; i < b; ++i) {
    if (++packed.low == 0)
      packed.flag = !packed.flag;
    else if (packed.flag)
      packed.top += packed.low;
    packed.wide += 20000;
    packed.sign -= 3;
  }
  return packed.low + 8 * packed.flag + 16 * packed.top + 1024 * packed.wide + packed.sign;
}

FUNCTION(unions) {
  union {
    long long whole;
    int halves[2];
    short quarters[4];
    unsigned char bytes[8];
  } view;
  view.halves[0] = a * 40000;
  view.quarters[2] = -b;
  view.quarters[3] = 2;
  if (a & 1)
    view.whole >>= 5;
  view.bytes[1] = b;
  return view.quarters[1] + view.bytes[4] + int(view.whole % 1009);
}

FUNCTION(copies) {
  struct Uniform {
    int x, y, z, w;
  } four = {a, b, a - b, 9};
  struct Mixed {
    char c;
    short s;
    int i;
  } mixed;
  __builtin_memcpy(memory, &four, sizeof four);
  __builtin_memcpy(&mixed, memory + 1, sizeof mixed);
  memory[3] += mixed.i;
  __builtin_memcpy(&four, memory, sizeof four);
  return four.w + 10 * mixed.c + 100 * mixed.s + 1000 * four.x;
}

FUNCTION(own_or_shared) {
  int own = a;
  memory[0] = b;
  const int *chosen = a < b ? &own : memory;
  int first = *chosen;
  own += 10;
  memory[0] += 20;
  return first + 100 * *chosen;
}

FUNCTION(addresses_as_integers) {
  for (int i = 0; i < 4; ++i)
    memory[i] = 10 * i + a;
  unsigned long long address = (unsigned long long)(a & 1 ? memory : memory + 1) + 12;
  int sum = 0;
  for (int i = 0; i < b % 3; ++i) {
    address -= 4;
    sum = 3 * sum + *(int *)address;
  }
  return sum + *(int *)(address - 4);
}

FUNCTION(closures) {
  int count = 0;
  auto step = [&](int by) { return count += by * a; };
  int (*twice)(int) = [](int x) { return 2 * x; };
  int (*less)(int) = [](int x) { return x - 7; };
  return step(1) + (b & 1 ? twice : less)(b) + 0 * step(0) + count;
}

FUNCTION(vectors) {
  typedef int Four __attribute__((vector_size(16)));
  Four lanes = {a, b, 3, 4};
  for (int i = 0; i < b; ++i)
    lanes = __builtin_shufflevector(lanes, lanes, 1, 2, 3, 0) + i;
  return lanes[0] + 16 * lanes[3];
}
