// The control variables that the cpu device takes from the environment when its image is loaded.
#include <string.h>
#include <strings.h>

#include "state.h"

static Controls initial = INITIAL_CONTROLS;
static _Atomic int32_t max_teams, teams_thread_limit;

// "[modifier:]kind[,chunk]"
static void read_schedule(const char *text) {
  static const char *const kinds[] = {
      [SCHEDULE_DYNAMIC] = "dynamic", [SCHEDULE_GUIDED] = "guided", [SCHEDULE_AUTO] = "auto"};
  for (int kind = SCHEDULE_DYNAMIC; kind <= SCHEDULE_AUTO; kind++)
    if (strcasestr(text, kinds[kind])) initial.schedule = kind;
  const char *comma = strchr(text, ',');
  int chunk = comma ? atoi(comma + 1) : 0;
  initial.chunk =
      chunk > 0 ? chunk : initial.schedule == SCHEDULE_DYNAMIC || initial.schedule == SCHEDULE_GUIDED;
  if (strcasestr(text, "monotonic") && !strcasestr(text, "nonmonotonic"))
    initial.schedule |= SCHEDULE_MONOTONIC;
}

__attribute__((constructor)) static void read_environment(void) {
  read_schedule(getenv("OMP_SCHEDULE") ?: "");
  initial.max_active_levels = __ompcc_count_from_environment("OMP_MAX_ACTIVE_LEVELS") ?: 1;
  max_teams = __ompcc_count_from_environment("OMP_NUM_TEAMS");
  teams_thread_limit = __ompcc_count_from_environment("OMP_TEAMS_THREAD_LIMIT");
}

const Controls *__ompcc_initial_controls(void) { return &initial; }

void omp_set_num_teams(int count) { max_teams = count > 0 ? count : 0; }
int omp_get_max_teams(void) { return max_teams; }
void omp_set_teams_thread_limit(int limit) { teams_thread_limit = limit > 0 ? limit : 0; }
int omp_get_teams_thread_limit(void) { return teams_thread_limit; }
