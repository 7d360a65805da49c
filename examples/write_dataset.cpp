// Lands a file as a partitioned dataset. Usage: write_dataset INPUT FOLDER
#include <iostream>
#include <partita/write.hpp>

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: write_dataset INPUT FOLDER\n";
    return 2;
  }
  try {
    const partita::WriteOptions options{
        .source = {.strategy = R"([{"type": "year", "source": "ts"}])"},
        .mode = partita::WriteMode::Append,
    };
    const auto summary = partita::write(arguments[2], {.paths = {arguments[1]}}, options);
    std::cout << summary.written << " records in " << summary.partitions << " partitions\n";
  } catch (const partita::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
