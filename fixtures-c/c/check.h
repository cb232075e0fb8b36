// CHECK(condition) ends the program with its line if the condition does not hold.
int printf(const char *, ...);
void exit(int);
#define CHECK(...) ((__VA_ARGS__) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1)))

// A value that the compiler cannot know.
#define UNKNOWN(value) ({ volatile __typeof__(value) unknown_ = (value); unknown_; })
