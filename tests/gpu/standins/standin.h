// What the two stand-in drivers share. They run no device code: they print each launch to standard output.
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A driver function that only has to exist and succeed.
#define SUCCEEDS(name) \
  int name() { return 0; }

static struct {
  char *start;
  size_t size;
} allocations[4096];
static int allocation_count;

static void *allocate(size_t size) {
  int index = __atomic_fetch_add(&allocation_count, 1, __ATOMIC_RELAXED);
  allocations[index].size = size;
  return allocations[index].start = calloc(1, size);
}

// A pointer to device memory is shown by its first four bytes, and anything else as a number.
static void print_launch(const char *kernel, unsigned blocks, unsigned threads, const uint64_t *slots,
                         int count) {
  const char *parent = strchr(strchr(kernel + strlen("__omp_offloading_"), '_') + 1, '_') + 1;
  printf("%.*s: %u x %u (", (int)(strrchr(parent, '_') - parent), parent, blocks, threads);
  for (int slot = 0; slot < count; slot++) {
    bool is_pointer = false;
    for (int i = 0; i < allocation_count; i++)
      is_pointer |= slots[slot] - (uintptr_t)allocations[i].start < allocations[i].size;
    printf(slot ? ", " : "");
    if (is_pointer)
      printf("&%d", *(int *)slots[slot]);
    else
      printf("%d", (int)slots[slot]);
  }
  printf(")\n");
}

static const Elf64_Shdr *section_at(const char *image, int index) {
  return (const Elf64_Shdr *)(image + ((const Elf64_Ehdr *)image)->e_shoff) + index;
}

static const Elf64_Shdr *find_section(const char *image, const char *name) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
  const char *names = image + section_at(image, header->e_shstrndx)->sh_offset;
  for (int index = 0; index < header->e_shnum; index++)
    if (strcmp(names + section_at(image, index)->sh_name, name) == 0) return section_at(image, index);
  return NULL;
}

typedef struct {
  char *name;
  size_t size;
  char *memory;  // A copy of what the image holds there.
} Symbol;

// Like a real loader, it sees no local symbol. Null if there is none.
static Symbol *load_symbol(const char *image, const char *table_name, const char *name) {
  const Elf64_Shdr *table = find_section(image, table_name);
  const char *names = image + section_at(image, table->sh_link)->sh_offset;
  const Elf64_Sym *entry = (const Elf64_Sym *)(image + table->sh_offset);
  for (size_t left = table->sh_size / sizeof *entry; left > 0; left--, entry++) {
    if (strcmp(names + entry->st_name, name) || !entry->st_shndx ||
        ELF64_ST_BIND(entry->st_info) == STB_LOCAL)
      continue;
    const Elf64_Shdr *home = section_at(image, entry->st_shndx);
    Symbol *symbol = malloc(sizeof *symbol);
    *symbol = (Symbol){strdup(name), entry->st_size, allocate(entry->st_size)};
    if (home->sh_type != SHT_NOBITS)
      memcpy(symbol->memory, image + home->sh_offset + entry->st_value - home->sh_addr, entry->st_size);
    return symbol;
  }
  return NULL;
}
