// format.c: see format.h. The loader maps a library without looking at its size, so a truncated one
// would end in SIGBUS: every part is checked to lie in the file first.
#include "driver/ship/format.h"

#include "core/support/digest.h"
#include "driver/files.h"
#include "driver/ship/elf.h"

#include <elf.h>

static const char OWNER[] = "kiln";
// "KILN" and "SEAL": tools guess at small numbers, whatever their owner.
enum { NOTE_TYPE = 0x4e4c494b, SEAL_TYPE = 0x4c414553 };

typedef struct {
  uint64_t length;
  digest checksum; // Of all but the seal.
} seal;

static uint64_t padded(uint64_t size) { return (size + 3) & ~UINT64_C(3); }

static void append_padded(strbuf *out, const void *bytes, size_t size) {
  strbuf_append(out, bytes, size);
  strbuf_append(out, "\0\0\0", padded(size) - size);
}

static void append_note(strbuf *out, uint32_t type, const void *body, size_t size) {
  Elf64_Nhdr head = {sizeof OWNER, (uint32_t)size, type};
  strbuf_append(out, &head, sizeof head);
  append_padded(out, OWNER, sizeof OWNER);
  append_padded(out, body, size);
}

// The seal comes first: damage that reaches beyond it then takes the note too.
void library_note_write(const library_note *note, strbuf *out) {
  append_note(out, SEAL_TYPE, &(seal){0}, sizeof(seal));
  strbuf body = {0};
  strbuf_append(&body, &(uint32_t){LIBRARY_FORMAT}, sizeof(uint32_t));
  const char *fields[] = {note->name, note->cpu, note->features, note->signatures};
  for (size_t i = 0; i < COUNT_OF(fields); i++)
    strbuf_append(&body, fields[i], strlen(fields[i]) + 1);
  append_note(out, NOTE_TYPE, body.data, body.length);
  strbuf_destroy(&body);
}

typedef struct {
  const char *at;
  uint64_t size;
} span;

static bool holds(span whole, uint64_t offset, uint64_t size) {
  return offset <= whole.size && size <= whole.size - offset;
}

static bool read_at(span whole, uint64_t offset, void *out, size_t size) {
  if (!holds(whole, offset, size)) return false;
  memcpy(out, whole.at + offset, size);
  return true;
}

// The bodies of kiln's notes. One that is missing is `{0}`.
typedef struct {
  span note, seal;
} found_notes;

static void find_notes(span notes, found_notes *out) {
  Elf64_Nhdr head;
  for (uint64_t at = 0; read_at(notes, at, &head, sizeof head);) {
    uint64_t owner = at + sizeof head, body = owner + padded(head.n_namesz);
    if (!holds(notes, body, head.n_descsz)) return;
    bool is_ours =
        head.n_namesz == sizeof OWNER && memcmp(notes.at + owner, OWNER, sizeof OWNER) == 0;
    span found = {notes.at + body, head.n_descsz};
    if (is_ours && head.n_type == NOTE_TYPE) out->note = found;
    if (is_ours && head.n_type == SEAL_TYPE && found.size == sizeof(seal)) out->seal = found;
    at = body + padded(head.n_descsz);
  }
}

// False if the file is too short.
static bool scan_segments(span file, const Elf64_Ehdr *head, found_notes *out) {
  if (!holds(file, head->e_shoff, (uint64_t)head->e_shnum * head->e_shentsize)) return false;
  for (size_t i = 0; i < head->e_phnum; i++) {
    Elf64_Phdr segment;
    if (!read_at(file, head->e_phoff + i * sizeof segment, &segment, sizeof segment) ||
        !holds(file, segment.p_offset, segment.p_filesz))
      return false;
    if (segment.p_type == PT_NOTE)
      find_notes((span){file.at + segment.p_offset, segment.p_filesz}, out);
  }
  return true;
}

static seal seal_of(span file, span place) {
  const char *after = place.at + place.size;
  digest parts[] = {digest_of(file.at, (size_t)(place.at - file.at)),
                    digest_of(after, (size_t)(file.at + file.size - after))};
  return (seal){file.size, digest_of(parts, sizeof parts)};
}

static bool is_seal_broken(span file, span place) {
  seal written;
  return read_at(place, 0, &written, sizeof written) && written.length == file.size &&
         !digest_equal(written.checksum, seal_of(file, place).checksum);
}

void library_seal(const source_file *file, strbuf *out) {
  span whole = {file->text, file->length};
  Elf64_Ehdr head;
  found_notes found = {0};
  if (!read_at(whole, 0, &head, sizeof head) || !scan_segments(whole, &head, &found) ||
      !found.seal.at)
    return;
  seal filled = seal_of(whole, found.seal);
  strbuf_append(out, whole.at, (size_t)(found.seal.at - whole.at));
  strbuf_append(out, &filled, sizeof filled);
}

static kiln_status read_fields(diag_engine *diag, const char *path, span note, library_note *out) {
  uint32_t version = 0;
  if (read_at(note, 0, &version, sizeof version) && version > LIBRARY_FORMAT)
    return diag_error(diag, NULL,
                      "'%s' is in library format %" PRIu32 ", and this kiln reads format %d; "
                      "use a newer kiln, or compile the model again",
                      path, version, LIBRARY_FORMAT);
  const char **fields[] = {&out->name, &out->cpu, &out->features, &out->signatures};
  uint64_t at = sizeof version;
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    if (!version || !memchr(note.at + at, '\0', note.size - at))
      return diag_error(diag, NULL, "'%s' is damaged: its note cannot be read", path);
    *fields[i] = note.at + at;
    at += strlen(note.at + at) + 1;
  }
  return KILN_OK;
}

static bool starts_as_elf(const source_file *file) {
  return memcmp(file->text, ELFMAG, file->length < SELFMAG ? file->length : SELFMAG) == 0;
}

bool library_is_likely(const source_file *file) {
  return (file->length && starts_as_elf(file)) || path_has_suffix(file->name, ".so");
}

kiln_status library_note_read(diag_engine *diag, const source_file *file, const char *arch,
                              library_note *out) {
  const char *path = file->name;
  span whole = {file->text, file->length};
  found_notes found = {0};
  Elf64_Ehdr head;
  bool has_head = read_at(whole, 0, &head, sizeof head);
  bool is_foreign =
      !starts_as_elf(file) ||
      (has_head && (head.e_ident[EI_CLASS] != ELFCLASS64 || head.e_ident[EI_DATA] != ELFDATA2LSB));
  if (!is_foreign && !(has_head && scan_segments(whole, &head, &found)))
    return diag_error(diag, NULL, "'%s' is truncated: it ends after %zu bytes", path, file->length);
  if (!is_foreign && head.e_type == ET_REL)
    return diag_error(diag, NULL, "'%s' is an object file; kiln runs only a .so", path);
  if (!found.note.at || head.e_type != ET_DYN)
    return diag_error(diag, NULL, "'%s' is not a library that 'kiln compile' made", path);
  TRY(read_fields(diag, path, found.note, out));
  if (is_seal_broken(whole, found.seal))
    return diag_error(
        diag, NULL, "'%s' is damaged: its checksum does not match; copy or compile it again", path);
  if (head.e_machine == elf_machine(arch)) return KILN_OK;
  return diag_error(diag, NULL, "cannot run '%s': it is for '%s', and this machine is %s", path,
                    out->cpu, arch);
}
