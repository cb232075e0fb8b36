// Members, sections of pointers to pointers, strided updates, defaultmap, constants and link variables.
#include "check.h"

static const int primes[3] = {2, 3, 5};
int table[6] = {1, 2, 3, 4, 5, 6};
#pragma omp declare target link(table)
static int from_table(int i) { return table[i]; }

struct holder { int before; int *cells; char gap[100]; int after; };

int main(void) {
  int failures = 0, scalar = 1, cells[4] = {1, 2, 3, 4}, more[4] = {5, 6, 7, 8}, two = 2, grid[4][6] = {{0}};
  struct holder holder = {1, cells, "", 2}, *pointer = &holder;
#pragma omp target map(to: holder.before) map(from: holder.after) map(holder.cells[1:2])
  holder.after = holder.before + primes[2], holder.cells[2] += holder.cells[1];
  CHECK(holder.after == 6 && cells[2] == 5 && holder.cells == cells);
#pragma omp target map(pointer->cells[0:4])
  pointer->cells[3] = 9;
  struct { int head[3]; struct holder *next; } chain = {{1, 2, 3}, &holder};
#pragma omp target map(chain.head[1:2], chain.next->cells[0:1])
  chain.head[1] = chain.next->cells[0];
  CHECK(chain.head[1] == 1 && chain.next == &holder);
  int *rows[2] = {cells, more}, **both = rows;
#pragma omp target map(both[0:two][0:4])
  both[1][0] += both[0][3];
  CHECK(more[0] == 14 && rows[1] == more);

#pragma omp target data map(to: grid)
  {
#pragma omp target
    for (int i = 0; i < 24; i++) grid[i / 6][i % 6] = 1;
#pragma omp target update from(grid[0:2:2][1:2:3])
#pragma omp target update from(grid[3:1][0:two])
  }
  for (int i = 0; i < 24; i++) CHECK(grid[i / 6][i % 6] == (i == 1 || i == 4 || i == 13 || i == 16 || i == 18 || i == 19));

#pragma omp target defaultmap(tofrom: scalar) defaultmap(firstprivate: aggregate)
  scalar += cells[0], cells[0] = 50;
  CHECK(scalar == 2 && cells[0] == 1);
#pragma omp target map(to: table[2:3]) map(from: scalar)
  scalar = from_table(4);
  CHECK(scalar == 5);
#pragma omp target
  table[0] += from_table(5);
    CHECK(table[0] == 7);

  // A false condition keeps the items from being evaluated.
  struct holder *volatile absent = 0;
  int *same = cells, teams = 0;
#pragma omp target update to(absent->cells[0:absent->after]) if (absent)
#pragma omp target data map(absent->cells[0:absent->after]) use_device_ptr(same) if (absent)
  CHECK(same == cells);
#pragma omp target map(teams)
#pragma omp teams num_teams(3) if (two != 2) reduction(+: teams)
  teams++;
  CHECK(teams == 1);
  return failures;
}
