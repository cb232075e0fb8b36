int main(void) {
  [[omp::directive(parallel safesync)]] {} // error: safesync
  [[maybe_unused, omp::directive(parallel safesync)]] {} // error: holds nothing else
}
