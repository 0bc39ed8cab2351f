// Output for people, laid out once and written as terminal text or as Markdown.
#pragma once

#include "tcad/Support/Basics.h"

namespace tcad {

enum class Tone : uint8_t { Plain, Strong, Faint, Warning, Error };

struct Cell {
  std::string text;
  Tone tone = Tone::Plain;
  /// Lines of a tree, before the text.
  std::string indent;

  Cell(std::string text = "", Tone tone = Tone::Plain) : text(std::move(text)), tone(tone) {}
  Cell(const char *text) : text(text) {}
  Cell(StringRef text) : text(text.str()) {}
};

struct Section {
  struct Column {
    std::string title;
    bool alignRight = false;
  };

  std::string heading;
  /// A table, if there are rows. A column that is empty in every row is left out.
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  /// A list, after the table. A line break in an item starts an indented line.
  std::vector<Cell> items;
};

struct Page {
  std::string title;
  std::string subtitle;
  /// Empty ones are left out.
  std::vector<Section> sections;
};

/// Uses colour only if `os` is a terminal and NO_COLOR is not set.
void writeText(const Page &page, raw_ostream &os);
void writeMarkdown(const Page &page, raw_ostream &os);

} // namespace tcad
