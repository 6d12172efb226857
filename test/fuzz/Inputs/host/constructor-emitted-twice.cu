__global__ void k(int n) {
}
struct Engine {
  int n;
  Engine(int n);
};
Engine::Engine(int n) : n(n) {}
int main(int, char **argv) {
  Engine e(2);
  k<<<1, 32>>>(e.n);
}
