// The parts of std::list that libstdc++ keeps in its library. A list is a ring through its header.

#include <list>

namespace {

using Node = std::__detail::_List_node_base;

void link(Node* first, Node* second) {
  first->_M_next = second;
  second->_M_prev = first;
}

/// Gives `to` the elements of the header that was at `place`, and had these `links`.
void hand_over(const Node* place, Node links, Node* to) {
  const bool empty = links._M_next == place;
  link(to, empty ? to : links._M_next);
  link(empty ? to : links._M_prev, to);
}

}  // namespace

void Node::_M_hook(Node* const position) noexcept {
  link(position->_M_prev, this);
  link(this, position);
}

void Node::_M_unhook() noexcept { link(_M_prev, _M_next); }

void Node::_M_transfer(Node* const first, Node* const last) noexcept {
  if (this == last || first == last) return;
  Node* final = last->_M_prev;
  link(first->_M_prev, last);
  link(_M_prev, first);
  link(final, this);
}

void Node::_M_reverse() noexcept {
  Node* node = this;
  do {
    Node* next = node->_M_next;
    node->_M_next = node->_M_prev;
    node->_M_prev = next;
    node = next;
  } while (node != this);
}

void Node::swap(Node& a, Node& b) noexcept {
  const Node old = a;
  hand_over(&b, b, &a);
  hand_over(&a, old, &b);
}
